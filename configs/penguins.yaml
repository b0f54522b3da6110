# Which species is a penguin? Three classes, numbers and categories, and some gaps.
target: species
drop: [year]
metrics: [accuracy, f1_macro]

# Simplest first: of models that tie, `compare` chooses the first.
models:
  logistic:
    estimator: LogisticRegression
  tree:
    estimator: DecisionTreeClassifier
    params: {max_depth: 2}
  forest:
    estimator: RandomForestClassifier
    params: {n_estimators: 50}
