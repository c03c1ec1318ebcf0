"""The built-in signal models, graph builders, regularisers and allocators."""
