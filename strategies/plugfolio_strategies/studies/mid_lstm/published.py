"""The authors' figures, from their notebook. All of them use future prices."""

_MODELS = ("mid-lstm", "linear", "ridge", "random-forest", "lstm")

MPA = dict(zip(_MODELS, (0.9308, 0.9253, 0.9253, 0.9235, 0.9258), strict=True))
HC_MPA_OF_ALL_DAYS = 0.9637
RETURNS = {
    (stocks, allocator, model): value
    for (stocks, allocator), values in {
        ("all", "mean-variance"): (0.893, 0.804, 0.805, 0.845, 0.480),
        ("all", "min-variance"): (0.852, 0.759, 0.756, 0.793, 0.419),
        ("HC", "mean-variance"): (0.265, 0.242, 0.240, 0.232, 0.243),
    }.items()
    for model, value in zip(_MODELS, values, strict=True)
}
SHARPE_RATIOS = {
    ("HC", "mean-variance", model): value
    for model, value in zip(_MODELS, (2.99, 2.21, 2.18, 2.70, 2.56), strict=True)
}
