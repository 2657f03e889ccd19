"""The table of explanation methods."""

from spectrail.explain.explainer import Explainer
from spectrail.explain.gradcam import grad_cam, guided_grad_cam, has_convolutions, hires_cam
from spectrail.explain.integrated import integrated_gradients
from spectrail.explain.latent import regression_vector, summed_weights, vip
from spectrail.explain.relevance import relevance
from spectrail.explain.shapley import shap_values
from spectrail.explain.taylor import taylor_at_mean, taylor_at_prototype, taylor_at_zero
from spectrail.models import Estimator
from spectrail.models.nets import Net
from spectrail.models.pls import LatentModel

#: The methods by the name that `explain --method` takes.
EXPLAINERS = {
    "shap": Explainer("SHAP", shap_values, Estimator, additive=True),
    "coefficients": Explainer("Regression vector", regression_vector, LatentModel),
    "vip": Explainer("VIP", vip, LatentModel, signed=False),
    "weights": Explainer("PLS weights", summed_weights, LatentModel, signed=False),
    "relevance": Explainer("Relevance spectrum", relevance, Net, signed=False),
    "integrated-gradients": Explainer("Integrated gradients", integrated_gradients, Net),
    "taylor-mean": Explainer("Taylor spectrum", taylor_at_mean, Net, routine=False),
    "taylor-zero": Explainer("Taylor spectrum", taylor_at_zero, Net, routine=False),
    "taylor-prototype": Explainer("Taylor spectrum", taylor_at_prototype, Net, routine=False),
    "gradcam": Explainer("Grad-CAM", grad_cam, Net, needs=has_convolutions),
    "hirescam": Explainer("HiResCAM", hires_cam, Net, needs=has_convolutions),
    "guided-gradcam": Explainer(
        "Guided Grad-CAM", guided_grad_cam, Net, routine=False, needs=has_convolutions
    ),
}
