"""The same multilayer perceptron in stock PyTorch: `nn.Sequential`, autograd and `torch.optim`."""

from torch import Tensor, nn

from perceptlab.options.runs import LayerOptions
from perceptlab.training.descent import GradientModel
from perceptlab.training.model import Task
from perceptlab.training.modules import ModuleNetwork, activation
from perceptlab.training.networks import Weight, starting_layers

Options = LayerOptions


def layers(options: Options, task: Task) -> nn.Sequential:
    network = nn.Sequential(nn.Flatten())
    for k, (w, b) in enumerate(starting_layers(options, task)):
        if k > 0:
            network.append(activation(options, task))  # such as nn.ReLU()
            if options.dropout:
                network.append(nn.Dropout(options.dropout))
        linear = nn.Linear(w.shape[1], w.shape[0])
        linear.load_state_dict({"weight": w, "bias": b})  # start where mlp_scratch starts
        network.append(linear)
    return network


class MLP(ModuleNetwork):
    def step(self, x: Tensor, y: Tensor, weight: Weight) -> Tensor:
        scores = self.module(x)  # [examples, classes]
        losses = self.loss(scores, y)  # the run's `loss`, such as -sum(y log softmax(scores))
        loss = (weight * losses[:, None]).mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()  # the run's `optimizer`, such as torch.optim.SGD
        return scores


def build(options: Options, task: Task) -> GradientModel:
    return GradientModel(MLP(layers(options, task), options, task), options, task)
