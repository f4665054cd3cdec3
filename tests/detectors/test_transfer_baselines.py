"""The baselines of GADT3's Table 1 against their equations, their projection heads and their protocol."""

import copy
from itertools import permutations

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score
from torch.nn import functional

from benchmarks import literal
from ggad_dgl import Detector, Graph, LabelledGraph
from ggad_dgl.detectors.baselines import act, adagcn, grade, graphcl, gtrans, udagcn
from ggad_dgl.detectors.baselines.shared.spaces import Space, with_columns
from ggad_dgl.detectors.baselines.shared.transfer import Heads
from ggad_dgl.detectors.registry import detector_class
from ggad_dgl.graph import Feature
from ggad_dgl.harness.protocols import Protocol
from tests.detectors.test_contract import small
from tests.detectors.test_unsupervised_baselines import convolved, rng
from tests.helpers import assert_same_with_gradients, random_graph

WITH_SOURCE, TEST_TIME = ("grade", "adagcn", "uda-gcn", "act"), ("tent", "graphcl", "gtrans")
SOURCE, TARGET = LabelledGraph(random_graph(0, 40, 6), np.arange(40) % 5 == 0), random_graph(1, 30, 6)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def stack():
    return small("grade")._stack([SOURCE], TARGET)


def matrices(stack):
    return torch.tensor(stack.adjacency.toarray()).float(), torch.cat(stack.features)


def no_heads():
    return Heads((), 6)


def scored(detector, source, target):
    return detector.fit(source).explain(target, sources=[source] * detector.adapts_with_sources)


def with_a_ring(seed, columns=6, turn=0.0):
    """Ten of 200 nodes join each other and stand out in the first two columns, which `turn` mixes into the next."""
    random, labels = np.random.default_rng(seed), np.arange(200) < 10
    edges = random.random((200, 200)) < np.where(labels[:, None] == labels, 0.02 + 0.3 * labels, 0.002)
    features = random.normal(size=(200, columns)) + 4 * np.outer(labels, np.arange(columns) < 2)
    return LabelledGraph(Graph(edges, features + turn * np.roll(features, 1, axis=1)), labels)


@pytest.mark.parametrize("method", [*WITH_SOURCE, *TEST_TIME])
def test_what_the_source_teaches_is_found_in_a_shifted_target(method):
    shorter = {"width": 32, "forest_size": 50} if method == "act" else {"epochs": 40}
    target = with_a_ring(1, turn=0.3)
    result = scored(detector_class(method)(device="cpu", **shorter), with_a_ring(0), target)
    assert roc_auc_score(target.labels, result.score) > 0.9


@pytest.mark.parametrize("method", [*WITH_SOURCE, *TEST_TIME])
def test_only_domain_adaptation_is_granted_the_source(method):
    detector = small(method).fit(SOURCE)
    protocol = Protocol.declared_by(detector)
    assert protocol.name == ("source-at-test" if method in WITH_SOURCE else "label-free")
    target = with_a_ring(1)
    one, other = (protocol.apply(detector, target, [source])[0].score for source in (SOURCE, with_a_ring(0)))
    assert np.array_equal(one, other) == (method in TEST_TIME)


def test_each_feature_space_gets_one_head_unless_all_are_the_same(stack):
    assert not Heads.where_needed(stack.spaces, 40) and torch.equal(no_heads()(stack), matrices(stack)[1])
    mixed = small("grade")._stack([SOURCE, SOURCE], random_graph(1, 30, 9))
    heads = Heads.where_needed(mixed.spaces, 40)
    for_sources, for_target = (head.weight.T for head in heads.values())
    expected = [values @ weight for values, weight in zip(mixed.features, (for_sources, for_sources, for_target))]
    assert_same_with_gradients(heads(mixed), torch.cat(expected), list(heads.parameters()))


def named(graph, names, places=slice(None)):
    return Graph(graph.edges, graph.features[:, places], columns=[Feature(name) for name in names])


def test_columns_of_other_names_are_another_space():
    assert Space.of(SOURCE.graph) == Space.of(TARGET) != Space.of(named(TARGET, "abcdef"))
    assert len(set(small("grade", own_head=True)._stack([SOURCE], TARGET).spaces)) == 2
    other = named(TARGET, "abcxyz")
    assert with_columns(list("abcdef"), other) is other


def test_a_column_that_the_target_lacks_is_constant_and_one_that_the_source_lacks_is_left_out():
    matched = with_columns(list("abcdef"), named(TARGET, "abcdeX"))
    np.testing.assert_allclose(matched.features, TARGET.features * [1, 1, 1, 1, 1, 0])
    source = LabelledGraph(named(SOURCE.graph, "abcdef"), SOURCE.labels)
    assert scored(small("tent"), source, named(TARGET, "abcdeX")).notes == ["Not in the source, so not used: X"]


@pytest.mark.parametrize("method", [*WITH_SOURCE, *TEST_TIME])
def test_named_columns_are_matched_in_any_order_and_letter_case(method):
    source, backwards = LabelledGraph(named(SOURCE.graph, "abcdef"), SOURCE.labels), slice(None, None, -1)
    expected = scored(small(method), source, named(TARGET, "abcdef")).score
    other = LabelledGraph(named(SOURCE.graph, "FEDCBA", backwards), SOURCE.labels)
    small(method).fit(other).save("model.ggad")
    loaded = Detector.load("model.ggad", device="cpu")
    ours = loaded.score(named(TARGET, "BaCdef", [1, 0, 2, 3, 4, 5]), sources=[other] * loaded.adapts_with_sources)
    np.testing.assert_array_equal(ours, expected)


def adapted(detector, target):
    """The target's stack, the network after adaptation, and the names of the weights that changed."""
    stack, network = detector._stack(target=target), copy.deepcopy(detector.network)
    new_head = network.heads.add(stack.spaces)
    before = {name: weight.clone() for name, weight in network.named_parameters()}
    outputs = detector._adapted(network, stack, new_head, rng())
    changed = {name for name, weight in network.named_parameters() if not torch.equal(weight, before[name])}
    return stack, outputs[1], {name.partition(".")[0] for name in changed}


@pytest.mark.parametrize(
    "method, changed", [("tent", {"norm"}), ("graphcl", {"layer", "activation", "discriminator"}), ("gtrans", set())]
)
def test_test_time_training_changes_its_own_part_of_a_copy_and_any_new_head(method, changed):
    detector = small(method).fit(SOURCE)
    assert adapted(detector, TARGET)[2] == changed
    assert adapted(detector, random_graph(1, 30, 9))[2] == {*changed, "heads"}
    np.testing.assert_array_equal(detector.score(TARGET), detector.score(TARGET))


def test_grade_confuses_one_discriminator_on_the_subtrees_of_every_depth(stack):
    network, (a, x) = grade.Network(no_heads(), 8), matrices(stack)
    first = convolved(network.first, a, x).relu()
    second = convolved(network.second, a, first).relu()
    guesses = network.discriminator(torch.cat([first, second, network.classifier(second)], 1))
    expected = functional.cross_entropy(guesses, (torch.arange(70) >= 40).long())
    ours = network.discrepancy(network(stack), stack, rate=0.3)
    assert_same_with_gradients(ours, expected, list(network.discriminator.parameters()))
    assert_same_with_gradients(ours - ours.detach(), -0.3 * (expected - expected.detach()), [network.first.weight])


@pytest.mark.parametrize("method", ["grade", "adagcn"])
def test_the_domain_term_takes_part_in_training(method):
    with_it, without = (scored(small(method, domain_weight=weight), SOURCE, TARGET).score for weight in (1.0, 0.0))
    assert not np.allclose(with_it, without)


def test_adagcns_critic_has_the_gradient_penalty_that_autograd_gives():
    critic, (source, target) = adagcn.Critic(), torch.randn(2, 20, adagcn.EMBEDDING)
    torch.manual_seed(1)
    ours = critic.loss(source, target)
    torch.manual_seed(1)
    points = torch.cat([source, target, target + torch.rand(20, 1) * (source - target)]).requires_grad_()
    values = critic.output(critic.hidden(points).tanh())
    (slopes,) = torch.autograd.grad(values.sum(), points, create_graph=True)
    expected = values[20:40].mean() - values[:20].mean() + 10 * (slopes.norm(dim=1) - 1).square().mean()
    assert_same_with_gradients(ours, expected, [*critic.hidden.parameters(), critic.output.weight])


def test_udagcns_walks_visit_as_the_powers_of_the_transition_matrix_say():
    a = TARGET.adjacency.toarray()
    step = a / a.sum(1, keepdims=True).clip(min=1)
    expected = sum((1 - k / 10) * np.linalg.matrix_power(step, k + 1) for k in range(10))
    np.testing.assert_allclose(udagcn.visits(TARGET.adjacency, 4000, rng()).toarray() / 4000, expected, atol=0.06)


def test_udagcn_propagates_on_the_positive_pointwise_mutual_information():
    counts = udagcn.visits(TARGET.adjacency, 5, rng())
    shares = counts.toarray() / counts.toarray().sum(1, keepdims=True).clip(min=1)
    totals = shares.sum(0)
    ppmi = np.log((shares / totals.clip(min=1e-9) * (totals > 0).sum() / 10).clip(min=1))
    ppmi += np.diag(ppmi.diagonal() == 0)
    expected = ppmi.T / np.sqrt(np.outer(ppmi.sum(1), ppmi.sum(1)))
    np.testing.assert_allclose(udagcn.ppmi_propagation(counts).toarray(), expected, atol=1e-6)


def test_udagcn_mixes_one_network_on_two_graphs_by_attention(stack):
    network, (a, x), random = udagcn.Network(no_heads(), 8).eval(), matrices(stack), rng()
    ppmi = sp.block_diag([udagcn.ppmi_propagation(udagcn.visits(d.adjacency, 5, random)) for d in stack.domains])
    first, _, _, second = network.layers
    graphs = literal.normalised(a, loops=True), torch.tensor(ppmi.toarray())
    both = torch.stack([s @ second(first(s @ x).relu()) + network.bias for s in graphs])
    expected = (network.attention(both).softmax(0) * both).sum(0)
    ours = network(stack, udagcn.Views(stack, 5, rng()))[0]
    assert_same_with_gradients(ours, expected, [first.weight, second.weight, network.attention.weight])


def test_acts_network_is_graphsage_and_its_loss_the_deviation(stack):
    network, (a, x), rows = act.Network(stack, no_heads(), 8).eval(), matrices(stack), torch.tensor([3, 50, 3])
    mean = a / a.sum(1, keepdim=True).clamp(min=1)
    hidden = network.first(torch.cat([x, mean @ x], 1))
    expected = network.second(torch.cat([hidden, mean @ hidden], 1))[rows]
    assert_same_with_gradients(network(rows), expected, [network.first[0].weight, network.second.weight])
    assert act.deviation_loss(torch.tensor([-1.0, 2.0]), torch.tensor([4.0, 7.0])) == (1 + 2 + 1 + 0) / 4


def test_act_aligns_by_the_cheapest_matching():
    points, others = torch.randn(2, 5, 3).requires_grad_()
    costs = [(points - others[list(order)]).square().sum(1).mean() / 2 for order in permutations(range(5))]
    assert_same_with_gradients(act.wasserstein(points, others), min(costs), [points])


def test_acts_alignment_brings_the_target_to_the_sources_embeddings():
    detector = small("act", steps=30, learning_rate=0.01)
    stacks = detector._stack([SOURCE]), detector._stack(target=random_graph(1, 40, 6))
    teacher, student = (act.Network(stack, no_heads(), 16).eval() for stack in stacks)
    teacher.second.bias.data += 1
    before = act.wasserstein(student(), teacher())
    detector._align(student, teacher, rng())
    assert act.wasserstein(student(), teacher()) < before / 2


def test_act_labels_the_far_tail_and_the_lowest_quarter():
    scores = np.r_[np.linspace(0, 1, 97), 1.2, 9, 10]
    inliers, outliers = act.self_labelled(scores)
    assert inliers.tolist() == list(range(25)) and outliers.tolist() == [98, 99]
    assert [len(rows) for rows in act.self_labelled(np.ones(10))] == [1, 1]


def test_tent_lowers_the_entropy_through_the_scale_and_shift_on_the_targets_statistics():
    detector = small("tent", steps=5, adaptation_rate=0.05).fit(SOURCE)
    stack, ours, _ = adapted(detector, TARGET)
    network, a = detector.network, matrices(stack)[0]
    hidden = convolved(network.first, a, network.heads(stack))
    standard = (hidden - hidden.mean(0)) / (hidden.var(0, unbiased=False) + 1e-5).sqrt()
    scale, shift = (weight.clone().requires_grad_() for weight in network.norm.parameters())
    optimiser = torch.optim.Adam([scale, shift], 0.05)
    for _ in range(6):
        logits = convolved(network.second, a, (scale * standard + shift).relu())
        optimiser.zero_grad()
        (-logits.softmax(1) * logits.log_softmax(1)).sum(1).mean().backward()
        optimiser.step()
    torch.testing.assert_close(ours, logits, atol=1e-4, rtol=1e-4)


def test_graphcl_contrasts_every_node_with_the_summaries_of_two_thinned_graphs(stack):
    network, (a, x), random = graphcl.Network(no_heads(), 8), matrices(stack), rng()
    views = [graphcl.without_nodes(stack, 0.2, random) for _ in range(2)]
    assert [len(kept) for kept, _ in views] == [56, 56] and not torch.equal(views[0][0], views[1][0])
    torch.manual_seed(1)
    ours = network.contrast(stack, views)
    torch.manual_seed(1)

    def embed(a, x):
        return network.activation(convolved(network.layer, a, x))

    nodes, judge = torch.cat([embed(a, x), embed(a, x[torch.randperm(70)])]), network.discriminator
    summaries = (embed(a[kept][:, kept], x[kept]).mean(0).sigmoid() for kept, _ in views)
    logits = sum(nodes @ judge.weight @ summary + judge.offset for summary in summaries)
    expected = functional.binary_cross_entropy_with_logits(logits, (torch.arange(140) < 70).float())
    assert_same_with_gradients(ours, expected, [*network.layer.parameters(), *judge.parameters()])


def test_gtrans_has_the_gradients_of_the_dense_graph_with_changed_features_and_cut_edges(monkeypatch):
    monkeypatch.setattr(gtrans, "dropout", lambda ones, rate: ones * (torch.arange(len(ones)) % 4 > 0))
    detector = small("gtrans").fit(SOURCE)
    stack, network = detector._stack(target=TARGET), detector.network
    graph, (a, x) = gtrans.Transformed(network, stack), matrices(stack)
    cuts = torch.rand(len(graph.cuts), requires_grad=True)
    upper = torch.zeros(30, 30).masked_scatter(a.triu() > 0, 1 - cuts)
    weights, is_stored = upper + upper.T, a + torch.eye(30) > 0
    kept = torch.zeros(30, 30).masked_scatter(is_stored, (torch.arange(is_stored.sum()) % 4 > 0).float())
    projected = network.heads(stack, [x + graph.changes])

    def embed(values, weights):
        return network.norm(convolved(network.first, weights, values)).relu()

    torch.manual_seed(1)
    ours = graph.loss(cuts)
    torch.manual_seed(1)
    views = embed(projected, weights * kept), embed(projected[torch.randperm(30)], weights)
    positive, negative = (1 - functional.cosine_similarity(embed(projected, weights), view).mean() for view in views)
    assert_same_with_gradients(ours, positive - negative, [graph.changes, cuts])


@pytest.mark.parametrize("budget", [1, 3, 20])
def test_gtrans_projects_its_cuts_onto_the_budget(budget):
    cuts, limit = rng().normal(0.4, 0.6, 12), {"type": "ineq", "fun": lambda x: budget - x.sum()}
    nearest = minimize(lambda x: np.square(x - cuts).sum(), np.zeros(12), bounds=[(0, 1)] * 12, constraints=limit).x
    np.testing.assert_allclose(gtrans.within_budget(cuts, budget), nearest, atol=1e-3)


def test_gtrans_changes_both_the_features_and_the_edges():
    detector = small("gtrans", steps=10).fit(SOURCE)
    changes = {}, {"budget": 0.0}, {"adaptation_rate": 0.0}, {"steps": 0}
    variants = [copy.copy(detector) for _ in changes]
    for variant, settings in zip(variants, changes):
        vars(variant).update(settings)
    assert len({variant.score(TARGET).round(5).tobytes() for variant in variants}) == 4
