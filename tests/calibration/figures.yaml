# The lesson of test_browser.py, which writes predictions.csv beside a copy of it.
title: Figures
data: [predictions.csv]

sections:
  - id: diagram
    title: A diagram
    blocks:
      - {type: reliability, id: one-diagram, caption: One model, probabilities: sure, outcomes: outcome, bins: 5}

  - id: two-models
    title: Two models
    blocks:
      - type: reliability
        id: both-diagrams
        caption: Two models
        label: Sure
        probabilities: sure
        outcomes: outcome
        others:
          - {label: Fair, probabilities: fair, outcomes: outcome}

  - id: line-up
    title: A line-up
    blocks:
      - {type: lineup, id: sure-line-up, caption: The sure model, probabilities: sure, outcomes: outcome, bins: 5}

  - id: temperature
    title: A temperature
    blocks:
      - type: temperature
        id: sure-temperature
        caption: The sure model
        fit: {probabilities: "sure[:600]", outcomes: "outcome[:600]"}
        held_out: {probabilities: "sure[600:]", outcomes: "outcome[600:]"}

  - id: chance
    title: Chance
    blocks:
      - {type: chance, id: truthful-groups, caption: Luck, probability: 0.8, size: 4, positives: 2}

  - id: audit
    title: An audit
    blocks:
      - {type: audit, id: own-audit}
