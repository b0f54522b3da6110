target: y
plan: {repeats: auto}
metrics: [mae]
require: ["line.mae <= 2"]
ignore: [leakage]
models:
  constant: DummyRegressor
  line: LinearRegression
