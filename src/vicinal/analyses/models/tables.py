"""Whether a variable is still clustered once others are allowed for. See [models](methods/models.md)."""

from vicinal.data.codes import Estimator, Remainder, Side
from vicinal.data.tables import ID, REASON, Column, Table, columns

MODEL = Column("model", str, "The model's name in the study")
ESTIMATOR = Column("estimator", Estimator, "How it is fitted")
ESTIMATE = columns("estimate std_error", float, "In the explained variable's unit, per unit of the term")
TESTS = ("rank_moran_before", "moran", "rank_moran", "robust_moran")
LAGRANGE_TESTS = ("lm_error", "lm_lag", "lm_robust_error", "lm_robust_lag")

# By the attribute of `vicinal.regression`'s result.
TABLES = {
    "summary": Table(
        "models",
        "Each model's answer.",
        [
            MODEL,
            Column("n", int, "Places used"),
            Column("verdict", Remainder, "By the rank tests, at 5%"),
            *columns("before after", float, "Rank Moran of the variable, and of its residuals"),
            Column("p_value", float, "Of `after`"),
            Column("fits_differ", bool, "Whether least squares and the robust fit disagree on a slope"),
            Column("recommended", Estimator, "The fit to quote"),
            REASON,
        ],
        keys=["model"],
    ),
    "coefficients": Table(
        "coefficients",
        "Each model's coefficients under each estimator.",
        [
            MODEL,
            ESTIMATOR,
            Column("term", str, "A predictor, `(constant)`, or the spatial parameter `(lambda)` or `(rho)`"),
            *ESTIMATE,
            Column("p_value", float, "Two-sided"),
            REASON,
        ],
    ),
    "fits": Table(
        "model_fits",
        "How well each estimator fits, or why it has no result.",
        [
            MODEL,
            ESTIMATOR,
            Column("r_squared", float, "Of least squares"),
            *columns("log_likelihood aic", float, "For Gaussian errors. The lower AIC is the better"),
            REASON,
        ],
        keys=["model", "estimator"],
    ),
    "tests": Table(
        "model_tests",
        "Moran tests of the variable and of its residuals, and Lagrange multiplier tests of least squares.",
        [
            MODEL,
            Column("test", TESTS + LAGRANGE_TESTS, "The test"),
            *columns("statistic expected", float, "Its value, and for Moran's I the mean over shuffles"),
            Column("p_value", float, "For Moran's I, of clustering, by shuffles; otherwise from chi-squared"),
            *columns("z_score p_normal", float, "Cliff and Ord's test, for Gaussian errors of one variance"),
            REASON,
        ],
        keys=["model", "test"],
    ),
    "impacts": Table(
        "impacts",
        "What a unit of each predictor goes with in the lag model, whose coefficients do not say so.",
        [
            MODEL,
            Column("term", str, "The predictor"),
            Column("effect", ("direct", "indirect", "total"), "In the place itself, in others, or both"),
            *ESTIMATE,
        ],
        keys=["model", "term", "effect"],
    ),
    "residuals": Table(
        "residuals",
        "Each place against its prediction. The report shows the robust fit's, if there is one.",
        [
            MODEL,
            ID,
            *columns("fitted residual", float, "By least squares, in the variable's unit"),
            *columns("robust_fitted robust_residual", float, "By the robust fit"),
            Column("score", float, "The residual shown, in standard deviations for a place of that size"),
            Column("weight", float, "In the robust fit, from 0 to 1"),
            Column("pull", float, "Its share of the gap between the two fits' slopes. These sum to 1"),
            Column("parts", bool, "Whether it is named as parting fits that differ"),
            Column("wild", bool, "Whether it is one of up to three that hold most of the squared residuals"),
            Column("zone", int, "Its zone in residual_zones.csv"),
            REASON,
        ],
        keys=["model", "id"],
    ),
    "zones": Table(
        "residual_zones",
        "Connected areas above or below their prediction, where the residuals are clustered.",
        [
            MODEL,
            Column("zone", int, "Its number, the heaviest first"),
            Column("side", Side, "Above the prediction, or below"),
            Column("name", str, "After its most populous places"),
            Column("places", int, "Its places"),
            Column("population", float, "Their population"),
            Column("residual", float, "Their median residual"),
            Column("p_value", float, "Of the zone, not of each member"),
            *columns("first_id second_id third_id", str, "The places that name it"),
        ],
        keys=["model", "zone"],
    ),
}
