"""Each block against its paper's equations, written out with torch.fft and plain loops."""

import pytest

pytest.importorskip("torch", reason="the networks need the train extra")

import torch
from torch.fft import fft2, fftfreq, ifft2, irfft, irfft2, rfft, rfft2
from torch.nn.functional import conv2d, interpolate, pad
from torch.testing import assert_close

from underfoot.detectors.canvas import TILE_PX
from underfoot.detectors.networks import lfe, mffpn, msis, mssdh
from underfoot.detectors.networks.embfreq_net import EmbFreqNet
from underfoot.detectors.networks.heads import BINS, PaperYolo

LAYERS = {"lfe": lfe.Lfe, "msis": msis.MsisBlock, "mffpn": mffpn.FaFusion, "mssdh": mssdh.SharedHead, "lqe": mssdh.Lqe}
CLOSE = {"atol": 1e-4, "rtol": 1e-4}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def shaken(block):
    """With no weight left at a starting value of one or zero, which could hide a fault."""
    for weight in block.requires_grad_(False).parameters():
        weight += 0.3 * torch.randn_like(weight)
    return block.eval()


def blocks_in(network):
    kinds = {type(layer) for layer in network.modules()}
    return {name for name, kind in LAYERS.items() if kind in kinds}


def test_holds_every_block_and_trains_every_weight():
    network = PaperYolo(EmbFreqNet(8, 1), 2)
    assert blocks_in(network) == set(LAYERS)
    boxes, scores = network(255 * torch.rand(2, 3, TILE_PX, TILE_PX))
    (boxes.sum() + scores.sum()).backward()
    assert [name for name, weight in network.named_parameters() if weight.grad is None] == []


@pytest.mark.parametrize("block", LAYERS)
def test_a_block_can_be_switched_off(block):
    network = PaperYolo(EmbFreqNet(8, 1, [block]), 2).eval().requires_grad_(False)
    assert blocks_in(network) == set(LAYERS) - {block} - ({"lqe"} if block == "mssdh" else set())
    assert network(torch.zeros(1, 3, TILE_PX, TILE_PX))[1].shape == (1, 40**2 + 20**2 + 10**2, 2)


def test_a_tile_does_not_depend_on_the_rest_of_its_batch():
    network, tiles = PaperYolo(EmbFreqNet(8, 1), 2).requires_grad_(False), 255 * torch.rand(2, 3, TILE_PX, TILE_PX)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    network(tiles)
    together, alone = network.eval().guess(tiles)[0].logits, network.guess(tiles[:1])[0].logits
    assert (together[0] - together[1]).abs().max() > 0.1
    assert_close(together[:1], alone, atol=5e-3, rtol=0)


def test_global_modulation_is_equations_2_and_3():
    block, descriptor = shaken(lfe.GlobalModulation(4, 6)), torch.randn(2, 4)
    kernel, spatial, channel, output = block.attention(descriptor).split([16, 9, 4, 6], 1)
    dictionary = fft2(block.spectrum(block.dictionary.reshape(16, 6, 4, 9)).unflatten(3, (3, 3)))
    mixed = (kernel.softmax(1)[..., None, None, None, None] * dictionary).sum(1)
    masks = spatial.sigmoid().reshape(2, 1, 1, 3, 3) * channel.sigmoid().reshape(2, 1, 4, 1, 1)
    wanted = ifft2(8 * masks * output.sigmoid().reshape(2, 6, 1, 1, 1) * mixed).real
    assert_close(block(descriptor), wanted.flatten(3), **CLOSE)


@pytest.mark.parametrize("channels", [7, 8])
def test_local_modulation_is_equation_4(channels):
    block, descriptor = lfe.LocalModulation(channels, 2).requires_grad_(False), torch.randn(3, channels)
    weights = rfft(torch.randn(channels))
    both_halves = torch.fft.fft(irfft(weights, channels))
    block.response.copy_(both_halves.real - both_halves.imag)
    assert_close(block.filtered(descriptor), irfft(rfft(descriptor) * weights, channels), **CLOSE)


def test_band_enhancement_is_equations_5_and_6():
    block, features = shaken(lfe.BandEnhancement(3, 20)), torch.randn(2, 3, 20, 20)
    frequency = torch.maximum(fftfreq(20).abs()[:, None], fftfreq(20).abs())
    lows = [features, *(ifft2(fft2(features) * (frequency <= cutoff)).real for cutoff in lfe.CUTOFFS)]
    weights = (2 * block.weights(features).sigmoid()).chunk(3, 1)
    wanted = lows[-1] + sum(weights[i] * (lows[i] - lows[i + 1]) for i in range(3))
    assert_close(block(features), wanted, **CLOSE)


def test_lfe_convolves_each_sample_with_its_own_kernel():
    block, features = shaken(lfe.Lfe(4, 6, 10)), torch.randn(2, 4, 10, 10) + torch.randn(2, 4, 1, 1)
    descriptor = features.mean((2, 3))
    kernels = (block.whole(descriptor) * block.local(descriptor)).unflatten(3, (3, 3))
    wanted = [conv2d(one, kernel, padding=1) for one, kernel in zip(block.bands(features), kernels, strict=True)]
    assert not torch.allclose(kernels[0], kernels[1], atol=0.01)
    assert_close(block(features), block.finish(torch.stack(wanted)), **CLOSE)


def test_importance_is_equation_7():
    block, tokens = shaken(msis.SaliencyAttention(8)), torch.randn(1, 2, 4, 25)
    energy = (tokens.square() / tokens.square().sum(3, keepdim=True)).sum(2)
    odds = (block.temperature[:, None] * energy).exp()
    assert_close(block.importance(tokens)[:, :, 0], odds / odds.sum(1, keepdim=True), **CLOSE)


def test_attention_carries_a_change_to_every_cell():
    block, features = shaken(msis.SaliencyAttention(8)), torch.randn(1, 8, 10, 10)
    changed = features.clone()
    changed[..., 0, 0] *= 10
    assert ((block(changed) - block(features)).abs().amax(1) > 1e-4).all()


def test_the_adaptor_is_equation_8():
    block, impulse = msis.MultiScaleAdaptor(2).requires_grad_(False), pad(torch.ones(1, 1, 1, 1), (4,) * 4)
    for branch in block.branches:
        branch.weight.fill_(1)
        branch.bias.zero_()
    assert_close(block.gather(impulse)[0, 0, 4, 4:], torch.tensor([2, 1, 2 / 3, 1 / 3, 0]))


def test_the_feed_forward_filter_is_equation_9():
    block, features = shaken(msis.FrequencyFeedForward(3)), torch.randn(2, 3, 10, 10)
    response, filtered = block.spectrum.even(block.response).reshape(3, 5, 5)[..., :3], block.filtered(features)
    for top in (0, 5):
        for left in (0, 5):
            patch = ..., slice(top, top + 5), slice(left, left + 5)
            assert_close(filtered[patch], irfft2(rfft2(features[patch]) * response, (5, 5)), **CLOSE)


def test_fusion_is_equations_10_to_14():
    block, fine, coarse = shaken(mffpn.FaFusion(4)), torch.randn(1, 4, 6, 6), torch.randn(1, 4, 3, 3)
    small_fine, small_coarse = block.compress_fine(fine), block.compress_coarse(coarse)
    low, high = (
        encoder.outer(small_fine + interpolate(encoder.inner(small_coarse), scale_factor=2))[0].softmax(0)
        for encoder in (block.low_pass, block.high_pass)
    )

    def around(features, y, x):
        return pad(features[0], (1,) * 4)[:, y : y + 3, x : x + 3].flatten(1)

    fused = block(fine, coarse)
    for y, x in torch.cartesian_prod(torch.arange(6), torch.arange(6)).tolist():
        enhanced = fine[0, :, y, x] + (fine[0, :, y, x] - around(fine, y, x) @ high[:, y, x])
        assert_close(fused[0, :, y, x], enhanced + around(coarse, y // 2, x // 2) @ low[:, y, x], **CLOSE)


def test_the_head_shares_all_but_an_adaptor_and_a_scale():
    head, features = shaken(mssdh.SharedHead((16, 16, 16), 2, lqe=False)), torch.randn(1, 16, 4, 4)
    head.adaptors[1].load_state_dict(head.adaptors[0].state_dict())
    (sides, logits), (next_sides, next_logits), (_, last_logits) = head([features] * 3)
    assert_close(sides / head.scales[0], next_sides / head.scales[1], **CLOSE)
    assert_close(logits, next_logits)
    assert not torch.allclose(logits, last_logits)


def test_quality_goes_by_how_sharp_a_box_is_and_not_by_its_size():
    block, logits, sides = shaken(mssdh.Lqe()), torch.randn(1, 2, 3, 3), 3 * torch.randn(1, 4, BINS, 3, 3)
    sharp = block(logits, sides.flatten(1, 2)) - logits
    assert_close(sharp[:, 0], sharp[:, 1], **CLOSE)
    assert_close(block(logits, sides.roll(5, 2).flatten(1, 2)) - logits, sharp, **CLOSE)
    assert not torch.allclose(block(logits, 0 * sides.flatten(1, 2)) - logits, sharp, atol=0.01)
