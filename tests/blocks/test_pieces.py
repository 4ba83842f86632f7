"""A long array gets the answers of its short parts, from any buffer and in little memory."""

import tracemalloc

import numpy as np
import pytest

import dtype_reference as ref
from dtype_conformance.areas.blocks import decode_grids, ggml_grids
from dtype_reference.blocks.pieces import PIECE, pieces
from dtype_reference.casts.speed import LONGEST_TABLE


def weights(rows, columns):
    random = np.random.default_rng(0)
    sizes = 2 ** random.uniform(-8, 8, (rows, columns // 16 + 1)).repeat(16, axis=1)[:, :columns]
    return (random.normal(size=(rows, columns)) * sizes).astype(np.float32)


@pytest.mark.parametrize("item_size", [0, 1, 3, 50])
def test_the_pieces_cover_each_item_once(item_size):
    for count in range(45):
        cut = [range(count)[piece] for piece in pieces(count, item_size, 10)]
        assert [item for piece in cut for item in piece] == list(range(count))
        assert len(cut) == 1 or all(len(piece) * max(item_size, 1) >= 10 for piece in cut)


@pytest.mark.parametrize("shape", [(2, 2 * PIECE + 7), (2 * PIECE // 40 + 3, 40)])
def test_a_long_matrix_is_decoded(shape):
    args = decode_grids.noisy("mxint8", *shape)
    scales = 2.0 ** (args["scales"] - 127.0).repeat(32, axis=1)[:, : shape[1]]
    assert np.array_equal(
        ref.block_decode("mxint8", **args), args["codes"].view("i1") / 64 * scales
    )


@pytest.mark.parametrize("dtype", ["mxfp4", "nvfp4", "nf4"])
@pytest.mark.parametrize("shape", [(1, -1), (-1, 128)])
def test_a_long_matrix_is_encoded_as_its_rows_are(dtype, shape):
    rows = weights(7, 128)
    # Only the last tile has the row with the tensor's amax.
    rows[0, 0] = 4096
    order = np.append(np.random.default_rng(0).integers(1, 7, 2 * LONGEST_TABLE // 128), 0)
    codes, scales, tensor_scale = ref.block_encode(dtype, rows)
    got = ref.block_encode(dtype, rows[order].reshape(shape))
    assert np.array_equal(got[0].ravel(), codes[order].ravel())
    assert np.array_equal(got[1].ravel(), scales[order].ravel())
    assert got[2] == tensor_scale


@pytest.mark.parametrize("dtype", ["ggml_q5_1", "ggml_tq1_0", "ggml_nvfp4"])
def test_many_ggml_blocks_get_the_answers_of_a_few(dtype):
    rows = weights(7, 256)
    order = np.random.default_rng(0).integers(7, size=3 * PIECE // 256)
    blocks = np.frombuffer(ref.ggml_encode(dtype, rows), np.uint8).reshape(7, -1)
    assert ref.ggml_encode(dtype, rows[order]) == blocks[order].tobytes()
    values = ref.ggml_decode(dtype, blocks, rows.size).reshape(rows.shape)
    got = ref.ggml_decode(dtype, blocks[order], 256 * len(order))
    assert np.array_equal(got, values[order].ravel())


def test_any_buffer_of_bytes_is_decoded(tmp_path):
    data = ggml_grids.noisy("ggml_q4_0", 4)["data"]
    (tmp_path / "blocks").write_bytes(b"odd" + data)
    array = np.frombuffer(data, np.uint8)
    buffers = [
        bytearray(data),
        memoryview(data),
        array.view(np.int8),
        np.asfortranarray(array.reshape(2, -1)),
        array.repeat(2)[::2],
        np.memmap(tmp_path / "blocks", np.uint8, "r", offset=3),
    ]
    right = ref.ggml_decode("ggml_q4_0", data, 128).tolist()
    assert all(ref.ggml_decode("ggml_q4_0", one, 128).tolist() == right for one in buffers)


@pytest.mark.parametrize(
    ("decode", "dtype", "arguments"),
    [
        (ref.ggml_decode, "ggml_q4_k", lambda dtype: ggml_grids.noisy(dtype, 2**14)),
        (ref.block_decode, "mxfp4", lambda dtype: decode_grids.noisy(dtype, 1, 2**22)),
    ],
)
def test_decoding_takes_little_more_memory_than_its_result(decode, dtype, arguments):
    arguments = arguments(dtype)
    tracemalloc.start()
    reals = decode(dtype, **arguments)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * reals.nbytes
