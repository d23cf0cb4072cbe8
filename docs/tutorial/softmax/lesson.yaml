# yaml-language-server: $schema=lesson.schema.json
title: Softmax
summary: Turn any scores into probabilities, even very large ones.

values:
  scores: [2, 1, -1]
  weights: exp(scores)
  probs: weights / sum(weights)

sections:
  - id: idea
    title: From scores to probabilities
    blocks:
      - |
        A model looks at a photograph and gives *cat*, *dog* and *fox* the scores
        {= scores :list}. We would rather have probabilities, which are never negative and add up
        to 1. **Softmax** makes them from any scores $z$:

        $$
        p_i = \frac{e^{z_i}}{\sum_j e^{z_j}}
        $$
      - type: reveal
        id: worked-cat
        title: How likely is a cat?
        steps:
          - Raise $e$ to each score. That gives the positive weights {= weights :list}.
          - title: Divide by the total
            blocks:
              - type: equation
                left: p_\text{cat}
                steps:
                  - maths: \frac{{= weights[0] }}{{= weights :sum}}
                    note: the cat's share of the weight
                  - '{= probs[0] }'
          - The dog gets {= probs[1] :.1%} in the same way, and the fox {= probs[2] :.1%}.

  - id: overflow
    title: When scores are large
    blocks:
      - Follow the formula one stage at a time. Then choose **Large scores**, and watch it break.
      - type: pipeline
        id: plain
        title: Softmax as written
        inputs:
          - {name: z, label: Scores, per: Animal}
        compute: |
          w = exp(z)
          w / sum(w)
        captions:
          w: Each score becomes a weight.
        examples:
          - {name: Small scores, values: {z: scores}}
          - name: Large scores
            values: {z: scores + 1000}
            note: A 64-bit float cannot hold $e^{710}$, let alone $e^{1002}$.
      - |
        The fix is to subtract the largest score first. That divides every weight by the same
        number, so the shares stay as they were. Here it is for two photographs, one to a row.
      - type: pipeline
        id: fixed
        title: Subtract the largest score
        inputs:
          - {name: z, label: Scores, shape: matrix}
        compute: |
          shifted = z - max(z, axis=1, keepdims=True)
          w = exp(shifted)
          w / sum(w, axis=1, keepdims=True)
        captions:
          shifted: The largest in each row is now 0, so no weight can exceed 1.
        examples:
          - name: Small and large
            values: {z: '[scores, scores + 1000]'}

  - id: questions
    title: Check yourself
    blocks:
      - type: number
        id: first-share
        draw:
          z: integers(1, 6, 3)
        prompt: |
          The scores are {= z :list}. What probability does softmax give the first, to two
          decimal places?
        answer: exp(z[0]) / sum(exp(z))
        tolerance: 0.005
        slips:
          - answer: z[0] / sum(z)
            feedback: That is its share of the scores. Raise $e$ to each score first.
          - answer: exp(z[0])
            feedback: That is its weight. Now divide by the total of the weights.
      - type: choice
        id: add-ten
        prompt: You add 10 to every score. What happens to the probabilities?
        options:
          - {id: rise, text: They all rise., feedback: They must still add up to 1.}
          - {id: even, text: They even out., feedback: Have the gaps between the scores changed?}
          - {id: same, text: They stay the same.}
        answer: same
        explanation: Every weight is multiplied by $e^{10}$, and so is the total.

  - id: code
    title: Write it yourself
    blocks:
      - type: challenge
        id: write-softmax
        prompt: Return the softmax of `z`, a one-dimensional array. Its scores may be very large.
        function: softmax
        starter: |
          import numpy as np

          def softmax(z):
              return ...
        solution: |
          import numpy as np

          def softmax(z):
              w = np.exp(z - np.max(z))
              return w / np.sum(w)
        cases:
          - {name: Small scores, given: 'z = [2, 1, -1]'}
          - {name: Large scores, given: 'z = [1002, 1001, 999]'}
          - {name: Scores far apart, given: 'z = [1000, 0, -1000]', hidden: true}
          - {name: Very low scores, given: 'z = [-1001.5, -1000.004, -1000.004]', hidden: true}
          - {name: Huge scores, given: 'z = [0, 1e9, 1e9 + 0.5]', hidden: true}
          - given: z = rng.normal(0, 3, size=rng.integers(1, 13))
        hints:
          - Find the weights with `np.exp`, then divide them by their total.
          - Subtract `np.max(z)` from the scores before you do anything else.
        mistakes:
          - change: z - np.max(z)
            to: z
            message: Your weights overflow. Subtract the largest score first.
          - change: w / np.sum(w)
            to: w
            message: Those are the weights. Divide them by their total.
          - change: np.max
            to: np.min
            message: Subtract the largest score, not the smallest.
