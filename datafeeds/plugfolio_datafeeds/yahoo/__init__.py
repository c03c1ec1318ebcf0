"""Prices from Yahoo Finance, through yfinance and a local store."""
