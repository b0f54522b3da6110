target: y
positive: "yes"
group: g
drop: [side]
plan: {folds: 3, repeats: 2, inner_folds: 2}
metrics: [roc_auc, accuracy]
require: ["logistic.roc_auc >= 0.1"]
models:
  baseline:
    estimator: DummyClassifier
  logistic:
    steps:
      - estimator: PolynomialFeatures
        search: {degree: [1, 2]}
    estimator: LogisticRegression
    params: {C: 1e-1}
  svm:
    estimator: SVC
