# A program as a model, beside one of scikit-learn's. Run it from the project's root.
target: salary
features: [gpa]
metrics: [mae]

models:
  line:
    estimator: LinearRegression
  script:
    command: python3 configs/neighbours.py {train} {test} {out} {k}
    params: {k: 7}
    deps: [configs/neighbours.py]
    timeout: 60
