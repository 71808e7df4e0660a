"""Early stopping: which epoch is the best so far, and when to give up on a better one."""

import math
from dataclasses import dataclass

NOTICEABLE = 0.001  # a gain in validation accuracy that is worth more epochs


@dataclass
class Best:
    """The best epoch is the most accurate, with the loss to break ties or to stand alone."""

    negligible: float  # as a fall in the loss
    standing: tuple[float, float] = (-math.inf, -math.inf)
    marks: tuple[float, float] = (-math.inf, math.inf)  # the accuracy and loss to improve on
    last_gain: int = 0  # the last epoch in which either improved noticeably

    def is_beaten(self, epoch: int, loss: float, accuracy: float = 0.0) -> bool:
        least = max(self.negligible, NOTICEABLE * min(loss, 1))
        if accuracy > self.marks[0] + NOTICEABLE or loss < self.marks[1] - least:
            self.last_gain = epoch
            self.marks = max(accuracy, self.marks[0]), min(loss, self.marks[1])
        self.standing = max(self.standing, (accuracy, -loss))
        return self.standing == (accuracy, -loss)
