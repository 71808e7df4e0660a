from perceptlab.estimators import Classifier, Regressor
from perceptlab.saved import load

__all__ = ["Classifier", "Regressor", "load"]
