"""A growth rule of one's own: two units forward and one back, while held-out rows gain by it."""

import growmlp
from sklearn.datasets import make_friedman1

X, y = make_friedman1(2000, 5, noise=0.5, random_state=0)
growth = growmlp.Growth(
    X[:1000], y[:1000], task="regress", decay=1e-6, validation_share=0.25, random_state=0
)

best = layer = growth.start()
while layer.units < best.units + 3:
    for _ in range(2):
        rivals = [growth.add(layer, unit) for unit in growth.screen(layer)]
        layer = growth.train(rivals)[0]
    layer = growth.train(growth.drop(layer))[0]
    best = max(best, layer, key=lambda each: each.held_out_criterion or 0)

print("R2", growth.estimator(best).score(X[1000:], y[1000:]), "with", best.units, "units")
for step in growth.history:
    print(f"{step.units:2} units: {step.criterion:.4f}, held out {step.held_out_criterion:.4f}")
