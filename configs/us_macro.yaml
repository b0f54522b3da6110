# How will unemployment move next quarter? Train on the past, test on the future.
target: next_unemployment_change
time: quarter
plan: {folds: 8, horizon: 16, gap: 1}
metrics: [mae, rmse, r2]

models:
  baseline:
    estimator: DummyRegressor
  ridge:
    estimator: Ridge
    params: {alpha: 10}
