"""The scikit-learn script that resample must agree with."""

from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def preprocessing(features, *more):
    numeric = list(features.select_dtypes("number"))
    categorical = [name for name in features if name not in numeric and name != "notes"]
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=100)
    scaled = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    return ColumnTransformer([("num", scaled, numeric), ("cat", one_hot, categorical), *more])


def pipeline(features, *steps):
    return make_pipeline(preprocessing(features), *steps)


def features_and_target(frame, *others):
    return frame.drop(columns=["y", *others]), frame["y"]
