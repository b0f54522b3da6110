# What will a firm that we have never seen invest? Each firm has 20 rows, which must stay together.
target: invest
group: firm
features: [value, capital]
# A few years of the largest firm would decide a mean of squares.
metrics: [mae, median_ae]

models:
  baseline:
    estimator: DummyRegressor
  linear:
    estimator: LinearRegression
