"""See [the method](methods/covariance.md). All but the rank correlations are on the transformed scale."""

from typing import get_args

from vicinal.data.codes import CovarianceMethod, Reason
from vicinal.data.tables import DETAIL, ID, REASON, VARIABLE, Column, Table, columns

MATRICES = {
    "correlation": "Cleaned correlations, without the screened rows.",
    "correlation_unscreened": "Cleaned correlations, with every complete row.",
    "rank_correlation": "Spearman's, of the values in units.csv, over the places that have both; neither "
    "screened nor cleaned.",
    "covariance": "Cleaned covariances, without the screened rows.",
    "partial_correlation": "Those of correlation.csv, with all other variables held fixed.",
    "innovation_correlation": "Correlations after the neighbours' part is removed: a different quantity.",
}

TABLES = (
    *(
        Table(name, meaning, [VARIABLE], keys=["variable"], per_variable="The figure for that pair")
        for name, meaning in MATRICES.items()
    ),
    Table(
        "eigenvalues",
        "The spectrum of the correlations.",
        [
            Column("rank", int, "1 is the largest"),
            *columns("sample cleaned", float, "The eigenvalue before and after cleaning"),
            Column("share", float, "The cleaned eigenvalue's share of their sum"),
            Column("rho", float, "The component's spatial dependence"),
            Column("signal", bool, "Whether it is larger than noise"),
        ],
        keys=["rank"],
    ),
    Table(
        "components",
        "The leading components.",
        [
            VARIABLE,
            Column("order", int, "An order that puts like variables together"),
            *columns("component_1 component_2 component_3 component_4 component_5", float, "The loading"),
        ],
        keys=["variable"],
    ),
    Table(
        "marchenko_pastur",
        "The eigenvalues of noise in independent places.",
        columns("x density", float, "An eigenvalue, and the density there"),
    ),
    Table(
        "screen",
        "The rows left out.",
        [
            ID,
            Column("reason", (Reason.SCREENED, Reason.INCOMPLETE), "Why"),
            *columns("distance cutoff", float, "Robust distance from the other rows, and its limit"),
            Column("population", float, "The place's population"),
        ],
        keys=["id"],
    ),
    Table(
        "screen_effects",
        "The correlations that the screen moves.",
        [
            VARIABLE,
            Column("other", str, "The second variable"),
            *columns("screened unscreened change", float, "With the screen, without it, and the difference"),
        ],
        keys=["variable", "other"],
    ),
    Table(
        "covariance_summary",
        "One row on the whole estimate.",
        [
            Column("method", get_args(CovarianceMethod), "The one asked for"),
            Column("estimator", (*get_args(CovarianceMethod), "random_folds"), "The one used"),
            *columns("n p", int, "Places and variables used"),
            Column("ratio", float, "`p` / (`n` - 1)"),
            *columns("incomplete_units screened_units", int, "Places left out for a gap, and by the screen"),
            *columns(
                "screened_share screened_population_share",
                float,
                "Of the complete places, and of their people",
            ),
            Column("heavy_screen", bool, "Whether either share is large"),
            Column("screen_reason", Reason, "Why there was no screen"),
            *columns("mp_lower mp_upper", float, "The limits of noise eigenvalues, for independent places"),
            Column("noise_edge", float, "The upper limit for places as clustered as these"),
            Column("signal_components", int, "Components that are larger than noise"),
            Column("chance_correlation", float, "The correlation that chance reaches in such places"),
            *columns(
                "largest_change largest_eigenvalue_change",
                float,
                "The most that cleaning moves a correlation and, relatively, an eigenvalue",
            ),
            Column("changes_little", bool, "Whether cleaning hardly moves any correlation"),
            *columns(
                "rho effective_n", float, "Spatial dependence, and the independent places that it leaves"
            ),
            Column("innovation_reason", Reason, "Why innovation_correlation.csv is empty"),
            REASON,
            DETAIL,
        ],
    ),
)
