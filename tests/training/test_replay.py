import pytest

torch = pytest.importorskip("torch", reason="training needs the train extra")


def test_a_window_with_a_false_alarm_or_a_miss_is_drawn_more_than_those_that_are_right():
    from underfoot.detectors.networks.heads import Guesses
    from underfoot.training.replay import Replay
    from underfoot.training.stream import NO_MARK

    torch.manual_seed(0)
    marks = torch.full((4, 2, 15), float(NO_MARK))
    marks[2:, 0, :5] = torch.tensor([0.0, 0, 0, 8, 8])
    logits = torch.tensor([-9.0, 9, -9, 9])  # quiet, a false alarm, a miss, a hit
    replay = Replay(batch=4000, steps=2)
    drawn, drawn_marks = replay.mixed(torch.arange(4), marks)
    replay.judge(Guesses(None, logits[drawn, None, None], torch.tensor([[4.0, 4]]), None), drawn_marks)
    quiet, false, missed, hit, _ = replay.mixed(torch.full((4,), 4), marks)[0].bincount()
    assert min(false, missed) > 5 * max(quiet, hit)
