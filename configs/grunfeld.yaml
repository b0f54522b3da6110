# What will a firm that we have never seen invest? Each firm has 20 rows, which must stay together.
target: invest
group: firm
features: [value, capital]
metrics: [mae, rmse]

models:
  baseline:
    estimator: DummyRegressor
  linear:
    estimator: LinearRegression
