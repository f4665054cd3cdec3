import dataclasses

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from scipy.special import beta, softmax
from torch.nn import functional

from benchmarks import literal
from ggad_dgl import LabelledGraph
from ggad_dgl.detectors.baselines import bgnn, consisgad, ghrn, spacegnn
from ggad_dgl.detectors.baselines.cagad import CAGAD
from ggad_dgl.detectors.baselines.shared import boosting, edge_messages
from ggad_dgl.detectors.baselines.shared.edge_messages import Block
from ggad_dgl.detectors.baselines.shared.parts import Dropout
from ggad_dgl.detectors.registry import detector_class
from ggad_dgl.features import align
from ggad_dgl.ops import LoopedEdges, additive_attention, seeded
from tests.helpers import CPU, assert_same_with_gradients, random_graph

GRAPH = random_graph(0, 40, 6)
SOURCE = LabelledGraph(GRAPH, np.arange(40) % 5 == 0, has_label=np.arange(40) < 32)
ADJACENCY, FEATURES = literal.dense_adjacency(GRAPH), align(GRAPH, 6, CPU).features
SMOOTH, LOOPED = literal.normalised(ADJACENCY, loops=True), ADJACENCY + torch.eye(40)
RECEIVERS, SENDERS = ADJACENCY.nonzero().T
EVERYONE = Block(GRAPH.adjacency, np.arange(40), CPU)


def fitted(method, source=SOURCE, **settings):
    kind, small = detector_class(method), {"device": "cpu", "dimensions": 6, "width": 10, "epochs": 3, "steps": 3}
    fields = {field.name for field in dataclasses.fields(kind)}
    return kind(**{**{name: small[name] for name in fields & set(small)}, **settings}).fit(source)


def assert_scores_are(detector, logits):
    np.testing.assert_allclose(detector.score(GRAPH), (logits[:, 1] - logits[:, 0]).detach(), rtol=1e-4, atol=1e-5)


def balanced(normal_logits, anomalous_logits):
    return -(normal_logits.log_softmax(1)[:, 0].mean() + anomalous_logits.log_softmax(1)[:, 1].mean()) / 2


@pytest.mark.parametrize("method", ["gcn", "gat", "bgnn", "bwgnn", "ghrn", "cagad", "consisgad", "spacegnn", "s-gad"])
def test_a_node_without_a_label_is_not_taken_for_a_normal_one(method):
    assert not np.allclose(
        fitted(method).score(GRAPH), fitted(method, LabelledGraph(GRAPH, SOURCE.labels)).score(GRAPH)
    )


def test_the_two_classes_count_the_same_in_the_loss():
    detector = fitted("gcn")
    logits = detector._logits_on(GRAPH)()
    torch.testing.assert_close(
        detector._loss_on(SOURCE, None)(), balanced(logits[SOURCE.normals], logits[SOURCE.anomalies])
    )


def test_dropout_drops_its_share_and_keeps_the_mean():
    with seeded(0, CPU):
        dropped = Dropout(0.3)(torch.ones(50_001, 4))
    np.testing.assert_allclose((dropped == 0).float().mean(0), 0.3, atol=0.01)
    np.testing.assert_allclose(dropped.unique(), [0, 1 / 0.7], rtol=1e-6)


def test_gcn_propagates_in_both_layers():
    detector = fitted("gcn")
    network = detector.network
    hidden = (SMOOTH @ FEATURES @ network.first.weight + network.first.bias).relu()
    assert_scores_are(detector, SMOOTH @ hidden @ network.second.weight + network.second.bias)


def literal_attention(own, other):
    return functional.leaky_relu(own[:, None] + other, 0.2).masked_fill(LOOPED == 0, -torch.inf).softmax(1)


@pytest.mark.parametrize("size", [1, 100])
def test_attention_over_edges_matches_the_dense_softmax_under_a_mask(size):
    with seeded(0, CPU):
        own, other, values = (torch.randn(40, *shape, requires_grad=True) for shape in [(), (), (3,)])
        mask = 2.0 * (torch.rand(40, 40) < 0.5)
    ours = additive_attention(
        size * own, other, values, LoopedEdges(GRAPH.adjacency, CPU), lambda a: a * mask[LOOPED > 0]
    )
    assert_same_with_gradients(ours, (literal_attention(size * own, other) * mask) @ values, [own, other, values])


def test_gat_attends_with_every_head():
    def apply(layer, inputs):
        values = [projection(inputs) for projection in layer.projections]
        heads = [literal_attention(*scorer(rows).T) @ rows for scorer, rows in zip(layer.scorers, values)]
        return torch.cat(heads, 1) + layer.bias

    detector = fitted("gat")
    assert_scores_are(detector, apply(detector.network.second, functional.elu(apply(detector.network.first, FEATURES))))


@pytest.mark.parametrize("classify", [False, True])
def test_boosted_trees_fit_an_interaction(classify):
    random = np.random.default_rng(0)
    features = random.normal(size=(600, 3)).astype(np.float32)
    targets = np.eye(2)[((features[:, 0] > 0) & (features[:, 2] < 0.5)).astype(int)]
    total = boosting.predict(boosting.boost(features[:500], targets[:500], 60, random, classify), features[500:])
    assert np.abs((softmax(total, 1) if classify else total) - targets[500:]).mean() < 0.12


def test_bgnn_feeds_its_trees_to_the_gnn():
    detector, table = fitted("bgnn"), FEATURES.numpy()
    assert (len(detector.classifier_), len(detector.corrections_)) == (3, 6)
    predicted = softmax(boosting.predict(detector.classifier_, table), 1) + boosting.predict(
        detector.corrections_, table
    )
    inputs = torch.cat([FEATURES, torch.from_numpy(predicted).float()], 1)
    assert_scores_are(detector, detector.network(inputs, align(GRAPH, 6, CPU).neighbours))


def test_bgnn_fits_new_trees_to_the_step_that_the_gnn_asks_for(monkeypatch):
    untrained, seen = fitted("bgnn", epochs=0, steps=1), []
    monkeypatch.setattr(bgnn, "boost", lambda *given, **named: seen.append(given[1]) or boosting.boost(*given, **named))
    fitted("bgnn", epochs=2, steps=1)
    inputs, neighbours = untrained._logits_on(GRAPH).args
    logits = untrained.network(inputs.requires_grad_(), neighbours)
    (gradient,) = torch.autograd.grad(balanced(logits[SOURCE.normals], logits[SOURCE.anomalies]), inputs)
    np.testing.assert_allclose(seen[1], -0.01 * gradient[:32, -2:].sign(), atol=1e-3)  # Adam's first step


def literal_bwgnn(network, adjacency, features=FEATURES, order=2):
    high = (torch.eye(40) - literal.normalised(adjacency, loops=True)) / 2
    low, encoded = torch.eye(40) - high, network.encoder(features)
    wavelets = [
        high.matrix_power(p) @ low.matrix_power(order - p) / beta(p + 1, order - p + 1) for p in range(order + 1)
    ]
    return network.output(network.mixer(torch.cat([wavelet @ encoded for wavelet in wavelets], 1)).relu())


@pytest.mark.parametrize("order", [1, 2, 3])
def test_bwgnn_applies_the_beta_wavelets(order):
    detector = fitted("bwgnn", order=order)
    assert_scores_are(detector, literal_bwgnn(detector.network, ADJACENCY, order=order))


def test_ghrn_scores_on_the_graph_that_its_first_network_pruned():
    detector = fitted("ghrn", pruned_share=0.2)
    predictions = literal_bwgnn(detector.network.first, ADJACENCY).softmax(1)
    np.testing.assert_allclose(predictions.logit()[:, 1], fitted("bwgnn").score(GRAPH), atol=1e-5)
    changes = predictions - SMOOTH @ predictions
    products = (changes[:, None] * changes).sum(2)
    cut = products[ADJACENCY > 0].sort().values[int(0.2 * ADJACENCY.sum())]
    assert_scores_are(detector, literal_bwgnn(detector.network.second, ADJACENCY * (products >= cut)))


def test_ghrn_prunes_no_edge_that_ties_at_the_cut():
    path = sp.csr_matrix(np.eye(5, k=1, dtype=bool) | np.eye(5, k=-1, dtype=bool))
    kept = ghrn.pruned(path, np.array([[-1.0], [1], [1], [1], [1]]), 0.5)
    assert kept.nnz == 6 and not kept[0].nnz and path.nnz == 8


def test_cagad_generates_new_rows_near_the_anomalies():
    anomalies, detectors = FEATURES[SOURCE.anomalies], [CAGAD(device="cpu", dimensions=6, steps=n) for n in (0, 300)]
    with seeded(0, CPU):
        errors = [(detector._generated(anomalies) - anomalies).norm() for detector in detectors]
    assert 0 < errors[1] < 0.3 * anomalies.norm() < errors[0]


def test_cagad_also_learns_the_anomalies_among_generated_neighbours():
    detector = fitted("cagad")
    with seeded(0, CPU):
        counterfactual = detector._counterfactual(SOURCE, np.random.default_rng(0))
    with seeded(0, CPU):
        loss = detector._loss_on(SOURCE, np.random.default_rng(0))()
    translated = (counterfactual != FEATURES).any(1).numpy()
    assert translated.sum() == int(0.2 * (~SOURCE.labels).sum()) and not translated[SOURCE.anomalies].any()
    real, imagined = (literal_bwgnn(detector.network, ADJACENCY, world) for world in (FEATURES, counterfactual))
    anomalous = torch.cat([real[SOURCE.anomalies], imagined[SOURCE.anomalies]])
    torch.testing.assert_close(loss, balanced(real[SOURCE.normals], anomalous))


def literal_messages(layer, values, gains=1):
    messages = layer.rest(layer.entry(torch.cat([gains * values[SENDERS], values[RECEIVERS]], 1)))
    return layer.output(functional.one_hot(RECEIVERS, 40).T.float() @ messages)


def test_consisgad_puts_every_edge_through_its_network_whatever_the_blocks(monkeypatch):
    monkeypatch.setattr(edge_messages, "BLOCK_EDGES", 7)
    detector = fitted("consisgad")
    network = detector.network
    own = network.encoder(FEATURES)
    around = functional.selu(network.norm(literal_messages(network.messages, own) + own))
    assert_scores_are(detector, network.classifier(torch.cat([own, around], 1)))


def test_the_augmenter_masks_the_fifth_of_the_columns_that_it_ranks_highest():
    with seeded(0, CPU):
        augmenter, own, around = consisgad.Augmenter(10), torch.randn(8, 10), torch.randn(8, 10)
    expected = around.scatter(1, augmenter.ranker(around).topk(2).indices, 0) / 0.8
    torch.testing.assert_close(augmenter(torch.cat([own, around], 1)), torch.cat([own, expected], 1))


@pytest.mark.parametrize(("bias", "guess"), [(-6.0, 0), (0.0, None), (5.0, 1)])
def test_consisgad_holds_only_confident_nodes_to_their_guess(bias, guess):
    detector = fitted("consisgad", dropout=0.0)
    network, last = detector.network.requires_grad_(), detector.network.classifier[-1]
    last.weight.data *= 0.1
    last.bias.data[1] = bias
    loss = detector._consistency(FEATURES, EVERYONE)
    logits = network.classifier(detector._augmenter(network(FEATURES, EVERYONE)))
    assert loss.item() == pytest.approx(0 if guess is None else -logits.log_softmax(1)[:, guess].mean().item(), 1e-4)


def test_consisgad_learns_from_consistency_and_so_does_its_augmenter(monkeypatch):
    monkeypatch.setattr(consisgad, "TEMPERATURE", 1.0)
    unsure, sure = {"SURELY_NORMAL": -1, "SURELY_ANOMALOUS": 2}, {"SURELY_NORMAL": 0.5, "SURELY_ANOMALOUS": 0.5}
    detectors = []
    for thresholds in unsure, sure:
        for name, value in thresholds.items():
            monkeypatch.setattr(consisgad, name, value)
        detectors.append(fitted("consisgad"))
    assert not np.allclose(*(detector.score(GRAPH) for detector in detectors))
    assert not torch.equal(*(detector._augmenter.ranker.weight for detector in detectors))


def literal_projection(values, curvature):
    def rescaled(rows, function):
        length = curvature.abs().sqrt() * rows.norm(dim=1, keepdim=True).clamp(min=1e-15)
        return rows * function(length) / length

    there, back = (torch.tanh, torch.atanh) if curvature < 0 else (torch.tan, torch.atan)
    return rescaled(rescaled(rescaled(values, there), lambda length: length.clamp(max=1 - 1e-5)), back)


@pytest.mark.parametrize("curvature", [-0.1, 0.1])
def test_the_projection_is_the_exponential_map_clipped_and_undone(curvature):
    values = FEATURES.double() * torch.logspace(-1, 2, 40)[:, None]
    inputs = [values.requires_grad_(), torch.tensor(curvature).double().requires_grad_()]
    assert_same_with_gradients(spacegnn.projected(*inputs), literal_projection(*inputs), inputs)
    assert not torch.allclose(spacegnn.projected(*inputs), values)


def test_spacegnn_weights_messages_by_distance_in_three_spaces():
    def apply(branch, features):
        encoded, curvature = branch.encoder(features), branch.curvature
        points = encoded if curvature is None else literal_projection(encoded, curvature)
        distance = (points[:, None] - points).norm(dim=2)
        if curvature is not None:
            distance = 2 * distance - 2 * curvature * (distance**3 / 3 + (points @ points.T) * distance**2)
        received = literal_messages(branch.messages, points, 1 + (1 - distance.sigmoid())[RECEIVERS, SENDERS, None])
        if curvature is not None:
            received = functional.selu(literal_projection(received, curvature))
        return branch.output(torch.cat([encoded, functional.selu(branch.norm(received + points))], 1))

    detector = fitted("spacegnn", hops=2)
    hops = FEATURES, ADJACENCY @ FEATURES / ADJACENCY.sum(1, keepdim=True).clamp(min=1)
    hyperbolic, spherical, flat = (
        space.output(torch.cat(list(map(apply, space.branches, hops)), 1)).softmax(1)[:, 1]
        for space in detector.network
    )
    np.testing.assert_allclose(detector.score(GRAPH), (hyperbolic + spherical) / 4 + flat / 2, atol=1e-3)


def test_spacegnn_learns_its_curvatures():
    before, after = (
        [space.branches[0].curvature for space in fitted("spacegnn", epochs=epochs).network] for epochs in (0, 3)
    )
    assert after[0] < 0 < after[1] and after[2] is None
    assert before[0] != after[0] and before[1] != after[1]
