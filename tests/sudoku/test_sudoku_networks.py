import numpy as np
import pytest
import torch
import torch.nn.functional as F
from helpers import by_hand, learner, pattern_board

from gridq.config.recipes import find_config, make_recipe
from gridq.sudoku.constraints import layout_of
from gridq.sudoku.grid import STANDARD
from gridq.sudoku.neural.constraint_network import ConstraintNetwork, Graph
from gridq.sudoku.neural.conv_network import hand_back, read
from gridq.sudoku.neural.reference import ReferenceNetwork

LAYOUT = layout_of(STANDARD, torch.device("cpu"))

BOARDS = pattern_board() * (np.random.default_rng(0).random((6, 9, 9)) < 0.4)
ONE_HOT = (BOARDS[..., None] == np.arange(1, 10)).astype(np.float32)


@pytest.fixture
def network():
    """The reference with every weight and statistic random, so that no mix-up can hide."""
    torch.manual_seed(0)
    network = ReferenceNetwork()
    for name, tensor in network.state_dict().items():
        if tensor.is_floating_point():
            tensor.uniform_(0.5, 1.5) if "var" in name else tensor.add_(0.1 * tensor.normal_())
            tensor.mul_(0.2 if tensor.ndim > 1 else 1)
    return network


def tensorflow_weights(network):
    """Each layer's arrays in TensorFlow's order and layout."""
    layers = []
    for layer in network.children():
        weight, *rest = [t.numpy() for t in layer.state_dict().values() if t.is_floating_point()]
        layers.append([weight.transpose(2, 3, 1, 0) if weight.ndim == 4 else weight.T, *rest])
    return layers


def channels_last_forward(x, layers, training):
    """The specification's layer table, in NumPy."""

    def convolve(x, kernel, bias, pad=0):
        x = np.pad(x, [(0, 0), (pad, pad), (0, 0), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(x, kernel.shape[:2], axis=(1, 2))
        return np.maximum(np.einsum("nhwcij,ijcf->nhwf", windows, kernel) + bias, 0)

    def dense_normalised(x, dense, norm):
        x = x @ dense[0] + dense[1]
        mean, variance = (x.mean(0), x.var(0)) if training else norm[2:]
        return np.maximum(norm[0] * (x - mean) / np.sqrt(variance + 1e-3) + norm[1], 0)

    x = convolve(x, *layers[0])
    assert x.shape[1:] == (1, 9, 9)
    x = convolve(convolve(x, *layers[1]), *layers[2], pad=4)
    assert x.shape[1:] == (1, 1, 9)
    x = dense_normalised(x.reshape(-1, 9), *layers[3:5])
    return dense_normalised(x, *layers[5:7]) @ layers[7][0] + layers[7][1]


@pytest.mark.parametrize("training", [False, True])
def test_the_reference_matches_the_layer_table(network, training):
    expected = channels_last_forward(ONE_HOT.astype(float), tensorflow_weights(network), training)
    got = network.train(training)(torch.from_numpy(BOARDS)).detach().numpy()
    assert expected.std(axis=0).mean() > 0.1  # the boards matter
    np.testing.assert_allclose(got, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("training", [False, True])
def test_the_reference_matches_keras(network, training, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "torch")
    import keras

    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input((9, 9, 9)),
            layers.Conv2D(9, (9, 1), activation="relu"),
            layers.Conv2D(9, (1, 9), activation="relu"),
            layers.Conv2D(9, (9, 1), activation="relu", padding="same"),
            layers.Reshape((9,)),
            *(layers.Dense(81), layers.BatchNormalization(), layers.ReLU()),
            *(layers.Dense(729), layers.BatchNormalization(), layers.ReLU()),
            layers.Dense(729),
        ]
    )
    assert sum(np.prod(weight.shape) for weight in model.trainable_weights) == 596_592
    model.set_weights([array.copy() for layer in tensorflow_weights(network) for array in layer])
    expected = keras.ops.convert_to_numpy(model(ONE_HOT, training=training))
    got = network.train(training)(torch.from_numpy(BOARDS)).detach().numpy()
    np.testing.assert_allclose(got, expected, rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(network.norm1.running_mean, model.get_weights()[10], atol=1e-5)


def test_the_reference_has_the_specified_size_and_start():
    network = ReferenceNetwork()
    assert sum(parameter.numel() for parameter in network.parameters()) == 596_592
    assert network.output.weight.abs().max().item() == pytest.approx((6 / 1458) ** 0.5, rel=1e-3)
    assert not any(p.any() for name, p in network.named_parameters() if name.endswith("bias"))


def test_the_reference_config_is_the_specification():
    recipe = make_recipe(find_config("sudoku-reference").settings)
    learning, replay, exploration = recipe.learning, recipe.replay, recipe.exploration
    assert (learning.learning_rate, learning.batch_size, learning.gamma) == (0.01, 50, 0.95)
    assert (learning.loss, learning.schedule, learning.n_steps) == ("mse", "constant", 1)
    assert not (learning.mask_actions or learning.double_dqn)
    assert not (learning.weight_decay or learning.max_grad_norm)
    assert (learning.target_update_interval, recipe.steps) == (25, 100_000)
    assert (replay.buffer_size, replay.learning_starts) == (10_000, 1000)
    assert replay.games * replay.turns_per_update == 3
    assert (exploration.random_start, exploration.random_end, exploration.fraction) == (
        1,
        0.05,
        0.5,
    )
    assert list(recipe.game.rewards.model_dump().values()) == [-1, -200, -100, -50, -1000, 1000]


def test_the_sparse_sums_match_a_dense_matrix_and_its_gradient():
    now = LAYOUT.options(torch.from_numpy(BOARDS[:1]))
    legal = now.legal
    members = torch.zeros(324, 729).scatter(1, torch.from_numpy(STANDARD.constraints), 1)[
        :, legal[0]
    ]
    graph, x = (
        Graph(legal, now.room, LAYOUT, 9),
        torch.randn(int(legal.sum()), 3, requires_grad=True),
    )
    sparse = graph.to_candidates(graph.to_constraints(x).sin())
    dense = members.T @ (members @ x).sin()
    torch.testing.assert_close(sparse, dense)
    gradients = [torch.autograd.grad(y.square().sum(), x)[0] for y in (sparse, dense)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_the_kernels_are_convolutions_and_hand_back_what_they_read():
    x = torch.randn(729, 2, 1, requires_grad=True)
    planes = x[:, :, 0].T.reshape(2, 9, 9, 9).permute(0, 3, 1, 2).reshape(18, 1, 9, 9)
    total = planes.view(2, 9, 9, 9).sum(dim=1, keepdim=True).sin().expand(2, 9, 9, 9)
    for height, width in [(9, 1), (1, 9), (3, 3)]:
        sums = F.conv2d(planes, torch.ones(1, 1, height, width), stride=(height, width)).sin()
        total = total + F.interpolate(sums, size=(9, 9)).view(2, 9, 9, 9)
    expected, got = (
        total.permute(2, 3, 1, 0).reshape(729, 2, 1),
        hand_back(read(x, LAYOUT).sin(), LAYOUT),
    )
    torch.testing.assert_close(got, expected)
    gradients = [torch.autograd.grad(y.square().sum(), x)[0] for y in (got, expected)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("config", ["sudoku-dqn", "sudoku-reference"])
def test_a_dueling_networks_mean_q_is_its_value_stream_which_trains(config):
    module = learner(config, {"network.dueling": True})
    network, boards, values = module.network.eval(), torch.from_numpy(BOARDS), []
    stream = network.value if config == "sudoku-reference" else network.board_term[-1]
    stream.register_forward_hook(lambda _, __, value: values.append(value[:, 0]))
    q, legal = module(boards).q, module.data.allowed((boards,))
    torch.testing.assert_close((q * legal).sum(dim=1) / legal.sum(dim=1), values[-1])
    by_hand(module).backward()
    assert stream.weight.grad.any()


@pytest.mark.parametrize("config", ["sudoku-dqn", "sudoku-conv", "sudoku-selfplay"])
def test_our_networks_have_sudokus_symmetries(config):
    network = learner(config).eval()
    rows, digits = [5, 3, 4, 0, 1, 2, 6, 8, 7], np.array([0, 4, 9, 1, 2, 3, 5, 8, 7, 6], np.int8)
    changed = digits[BOARDS[:, rows].transpose(0, 2, 1)]
    before, after = (network(torch.from_numpy(b)).q.view(-1, 9, 9, 9) for b in (BOARDS, changed))
    assert not torch.allclose(after, before, atol=1e-3)
    torch.testing.assert_close(
        after.transpose(1, 2)[..., (digits[1:] - 1).tolist()], before[:, rows], atol=1e-4, rtol=0
    )


def test_long_thought_on_a_board_does_not_depend_on_the_others():
    network = ConstraintNetwork(8, 3, 0, board_term=False).eval()
    boards = torch.from_numpy(np.concatenate([BOARDS[:2], pattern_board()[None]]))
    alone = torch.cat([network(board[None], rounds=40).q for board in boards])
    torch.testing.assert_close(network(boards, rounds=40).q, alone, atol=1e-3, rtol=0)
