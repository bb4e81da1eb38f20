"""A verdict names the library only where library code ran and was tested."""

import sys

import numpy as np
import pytest

from kernelbook import verify as kv
from kernelbook.kernels import Kernel, gaussian_kernel
from kernelbook.svm import SVC, NuSVC, svc_dual
from kernelbook.verify import Refuted, close, numeric, prove

x, k = kv.scalar("x"), kv.scalar("k")
X, t = np.array([[-1.0], [1.0]]), np.array([-1, 1])


def from_library(rng):
    point = rng.normal()
    return {x: point, k: gaussian_kernel([[point]], [[0.0]], 1.0).item()}


def test_a_witness_from_the_library_counts_when_a_hypothesis_tests_it():
    check = prove(k > 0, given=k == kv.exp(-(x**2)), witness=from_library)
    assert "agrees with gaussian_kernel" in repr(check)
    assert prove(k**2 + x**2 >= 0, witness=from_library).library == ()


def test_a_library_call_whose_result_is_thrown_away_does_not_count():
    def witness(rng):
        from_library(rng)
        return {}

    assert prove(x > 0, given=x > 1, witness=witness).library == ()


@pytest.mark.parametrize("spoil", [lambda k: k + 1e-5, lambda k: np.nan, lambda k: [k, k]])
def test_a_wrong_result_from_the_library_refutes(spoil):
    def compute(values):
        return spoil(gaussian_kernel([[values[x]]], [[0.0]], 1.0).item())

    with pytest.raises(Refuted, match="The code gives"):
        prove(kv.exp(-(x**2)) > 0, library={kv.exp(-(x**2)): compute})


def test_only_the_outermost_calls_are_named():
    check = numeric(lambda: SVC().fit(X, t).predict(X) == t)
    assert (check.library, repr(check)) == (("SVC",), "Checked numerically · example from SVC")
    assert numeric(lambda: np.sum(t) == 0).library == ()


def test_a_source_is_a_fitted_estimator():
    model = SVC().fit(X, t)
    assert numeric(model.support_ == [0, 1], source=model).library == ("SVC",)
    for source in (X, "SVC", SVC, SVC()):
        with pytest.raises(ValueError, match="source="):
            numeric(True, source=source)


def test_a_citation_does_not_agree_with_the_library():
    ran = numeric(lambda: gaussian_kernel(X, X, 1.0) > 0)
    assert "agrees" not in repr(kv.claim("a.b", "So.", kv.cited("A book"), ran))


def test_watching_ends_even_when_the_code_raises():
    before = sys.getprofile()
    with pytest.raises(ZeroDivisionError):
        numeric(lambda: 1 / 0)
    assert sys.getprofile() is before


def linear_svm(estimator=SVC, **settings):
    return estimator(kernel="linear", tol=1e-10, **settings).fit(2 * X + 1, t)


def tie(check):
    record = kv.claim("a.b", "So.", check)._repr_mimebundle_()[1]["kernelbook_claim"]
    wording = {"compared": "agrees with", "example": "example from"}
    assert [key for key, words in wording.items() if words in repr(check)][:1] in (
        [record["library_tie"]],
        [],
    )
    assert record["against_library"] == (record["library_tie"] is not None)
    return record["library_tie"]


@pytest.mark.parametrize(
    ("read", "given", "expected"),
    [
        (lambda model: model.coef_.item(), 2 * x == 1, "compared"),
        (lambda model: -model.intercept_[0], 2 * x == 1, "compared"),
        (lambda model: model.decision_function([[3.0]])[0], x == 1, "compared"),
        (lambda model: model.coef_.item(), x > 0, "example"),
        # It would be right even if the coefficients were wrong.
        (lambda model: model.certificate_.dual, 8 * x == 1, "example"),
        (lambda model: model.support_[1], x > 0, "example"),
        (lambda model: 0.5, 2 * x == 1, None),
        (lambda model: (model.predict(X), 0.5)[1], 2 * x == 1, None),
    ],
)
def test_a_witness_agrees_only_if_a_spoilt_fit_would_fail(read, given, expected):
    check = prove(x + 1 > 1, given=given, witness=lambda rng: {x: read(linear_svm())})
    assert tie(check) == expected


def test_a_comparison_that_ignores_the_library_is_no_tie():
    def pretend(values):
        gaussian_kernel(X, X, 1.0)
        return np.exp(-(values[x] ** 2))

    assert tie(prove(kv.exp(-(x**2)) > 0, library={kv.exp(-(x**2)): pretend})) is None


def test_a_function_is_spoilt_under_any_name():
    from kernelbook.kernels import linear_kernel as product

    check = prove(x**2 >= 0, library={x**2: lambda v: product([[v[x]]], [[v[x]]])})
    assert "agrees with linear_kernel" in repr(check)
    assert product([[2.0]], [[3.0]]) == 6


def test_a_numeric_check_agrees_only_if_a_spoilt_fit_would_fail():
    model = linear_svm()
    before = model.dual_coef_.copy()
    assert tie(numeric(lambda: close(model.coef_, 0.5, 1e-6), source=model)) == "compared"
    assert tie(numeric(lambda: close(linear_svm().intercept_, -0.5, 1e-6))) == "compared"
    assert tie(numeric(lambda: close(model.coef_, 0.5, 0.2), source=model)) == "example"
    assert tie(numeric(close(model.coef_, 0.5, 1e-6), source=model)) == "example"
    assert tie(numeric(lambda: True, source=model)) is None
    assert tie(numeric(True, source=model)) is None
    assert tie(numeric(close(1.0, 1, 1e-9), np.pi > 3, source=model)) is None
    np.testing.assert_array_equal(model.dual_coef_, before)
    np.testing.assert_array_equal(linear_svm().dual_coef_, before)


def test_two_estimators_that_share_a_fault_do_not_vouch_for_each_other():
    check = numeric(lambda: close(linear_svm().coef_, linear_svm(NuSVC).coef_, 1e-6))
    assert repr(check).endswith("example from SVC and NuSVC")


def test_a_check_that_does_not_repeat_earns_no_agreement():
    tickets = (ticket for ticket in [True, False, False, False])
    assert tie(numeric(lambda: bool(linear_svm()) and next(tickets))) == "example"


def test_running_a_check_again_draws_and_prints_nothing_more(capsys):
    rng, untouched = np.random.default_rng(0), np.random.default_rng(0)

    def condition():
        point = rng.normal()
        print("once")
        return close(gaussian_kernel([[point]], [[0.0]], 1.0), np.exp(-(point**2)), 1e-9)

    assert tie(numeric(condition)) == "compared"
    assert rng.normal() == untouched.normal(size=2)[1]
    assert capsys.readouterr().out == "once\n"


def test_a_kernel_object_is_named_by_its_class():
    assert numeric(lambda: Kernel()(X, X) > 0).library == ("Kernel",)


def test_a_method_of_a_plain_library_object_is_named_with_its_class():
    qp = svc_dual(t)
    check = numeric(lambda: close(qp.coefficients(np.ones(2)), t, 1e-12))
    assert check.library == ("QuadraticProgram.coefficients",)


def test_an_effect_that_is_only_rounding_is_no_tie():
    def cancelled(values):
        return values[x] ** 2 * (1 + 1e-15 * gaussian_kernel(X, X, 1.0)[0, 0])

    assert tie(prove(x**2 >= 0, library={x**2: cancelled})) is None
