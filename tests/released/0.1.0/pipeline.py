"""Cross-validates growmlp in a pipeline, on the Wisconsin breast cancer table."""

from growmlp import GrowMLPClassifier
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

X, y = load_breast_cancer(return_X_y=True, as_frame=True)
pipeline = make_pipeline(SelectKBest(k=20), GrowMLPClassifier(random_state=0))
print(f"accuracy {cross_val_score(pipeline, X, y).mean():.3f}")
network = pipeline.fit(X, y)[-1]
print(f"hidden layers {network.hidden_layer_sizes_}, {network.n_parameters_} parameters")
