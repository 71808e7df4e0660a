"""What a student would write for `xor_mlp`: five seeds in plain PyTorch, and one figure."""

import matplotlib.pyplot as plt
import torch
from torch import nn

torch.manual_seed(0)
corners = torch.randint(2, (1400, 2))
x, y = corners + 0.15 * torch.randn(1400, 2), corners[:, 0] ^ corners[:, 1]
for seed in range(5):
    torch.manual_seed(seed)
    network = nn.Sequential(nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 2))
    optimizer = torch.optim.Adam(network.parameters(), 0.02)
    for _ in range(15):
        for rows in torch.randperm(400).split(50):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(x[rows]), y[rows]).backward()
            optimizer.step()
    print(seed, (network(x[400:]).argmax(1) == y[400:]).float().mean())
axis = torch.linspace(-0.6, 1.6, 72)
chances = network(torch.cartesian_prod(axis, axis)).softmax(1)[:, 1].detach()
plt.contourf(axis, axis, chances.reshape(72, 72).T)
plt.scatter(x[:200, 0], x[:200, 1], c=y[:200])
plt.savefig("build/xor.png")
