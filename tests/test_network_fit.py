"""Training the network, against a potential that is known."""

import numpy as np
import pytest
from ase.calculators.morse import MorsePotential
from molecules import embedded

from asecalc.descriptors.radial import RadialBasis
from asecalc.models.network_term import NetworkTerm
from asecalc.network.model import Network
from asecalc.structure import Structure
from asecalc.workflows.fit import Observation
from asecalc.workflows.network_fit import NetworkFit, Task

SIZES = {"morse": 0.05, "again": 0.05}


def observe(seed, terms=("morse",)):
    atoms = embedded("CO")
    atoms.rattle(0.05, seed=seed)
    atoms.calc = MorsePotential(epsilon=0.1 * len(terms), r0=1.3, rho0=2.0, rcut1=3.0, rcut2=4.0)
    energy = atoms.get_potential_energy() - 1000
    return Observation(Structure.from_atoms(atoms), terms, energy, 0.02, -atoms.get_forces(), 0.05)


@pytest.fixture
def network():
    radial = RadialBasis(n=8, first=0.65, last=3.0, cutoff=5.0, decay=2.0)
    return Network.untrained(np.array([1, 6, 8]), np.eye(3), radial, n_layers=2, width=16)


def term_of(fit, observations):
    structures = [seen.structure for seen in observations]
    return NetworkTerm.around(fit.network.in_precision(np.float64), structures)


def test_the_gradient_of_the_loss_matches_finite_differences(network):
    first, second, third = map(observe, range(3))
    forces = Observation(first.structure, first.terms, gradient=first.gradient, gradient_noise=0.05)
    difference = Observation(second.structure, second.terms, 0.3, 0.5, reference=third.structure)
    rng = np.random.default_rng(0)
    head = 0.05 * rng.standard_normal(network.n_features)
    fit = NetworkFit(network, SIZES, [Task([forces, difference], 1)], {"morse": head})
    direction = {name: rng.standard_normal(matrix.shape) for name, matrix in network.weights.items()}

    def loss(step):
        weights = {name: matrix + step * direction[name] for name, matrix in network.weights.items()}
        moved = Network(network.elements, network.radial, network.n_layers, weights)
        term = NetworkTerm(moved, np.zeros((3, 32)), np.zeros((3, 16, 16)))
        misses = (term.evaluate(first.structure, head[None])[1][..., 0] - first.gradient) / 0.05
        miss = (head @ (term.features(second.structure) - term.features(third.structure)) - 0.3) / 0.5
        return np.sqrt((misses**2).sum(axis=1) + 3 * 0.3**2).sum() + np.hypot(miss, 0.3)

    gradients = fit.loss_gradients([forces, difference])
    slope = sum(np.vdot(gradients[name], direction[name]) for name in direction if name in gradients)
    assert slope == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6, rel=0.02)


def test_two_levels_are_learned_at_once(network):
    once, twice = list(map(observe, range(30))), [observe(seed, ("morse", "again")) for seed in range(30, 50)]
    fit = NetworkFit(network, SIZES, [Task(once, 3), Task(twice, 2)], {})
    fit.run(steps=500, rate=6e-3)
    unseen, term = observe(99), term_of(fit, once + twice)
    for head in fit.heads.values():
        gradient = term.evaluate(unseen.structure, head[None])[1][..., 0]
        assert np.abs(gradient - unseen.gradient).mean() < 0.1 * np.abs(unseen.gradient).mean()
