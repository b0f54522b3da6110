# How does salary depend on grades? The truth is a curve, so a line underfits and a high degree
# overfits.
target: salary
features: [gpa]
plan: {fold_column: fold}
metrics: [mse, mae]

models:
  line:
    estimator: LinearRegression
  polynomial:
    steps:
      - estimator: PolynomialFeatures
        search: {degree: [1, 2, 3, 4, 5, 6]}
    estimator: LinearRegression
