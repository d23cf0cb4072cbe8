# yaml-language-server: $schema=lesson.schema.json
title: 'NEW LESSON'
summary: A short lesson on the mean, to edit into your own.

# Named numpy values. Write {= mean(heights) } in any text to show a result.
values:
  heights: [160, 170, 180, 190]

sections:
  - id: idea
    title: The mean
    blocks:
      - |
        Text is **Markdown**, with maths between dollar signs: $\bar x$ is the mean of $x$.
        The mean of {= heights :list} is {= mean(heights) }.
      - type: callout
        title: Numbers cannot drift
        text: Change `heights` above, and every number in this lesson follows.
      - type: reveal
        id: worked-mean
        steps:
          - Add the values. That gives {= sum(heights) }.
          - title: Divide by how many there are
            blocks:
              - type: equation
                left: \bar x
                steps:
                  - \frac{{= sum(heights) }}{{= len(heights) }}
                  - '{= mean(heights) }'
      - type: foldout
        title: Why not the median?
        text: The median ignores how far away the extreme values are. Sometimes you want that.

  - id: try-it
    title: Try it
    blocks:
      - type: pipeline
        id: centre
        inputs:
          - {name: x, label: Values, per: Value}
        compute: x - mean(x)
        captions:
          x - mean(x): How far each value is from the mean.
        examples:
          - {name: Heights, values: {x: heights}}
          - {name: An outlier, values: {x: [1, 2, 3, 50]}}
      - type: example
        id: in-numpy
        code: |
          import numpy as np

          print(np.mean([1, 2, 3, 50]))
        prints: "14.0"

  - id: check
    title: Check yourself
    blocks:
      - type: choice
        id: add-ten
        prompt: You add 10 to every value. What happens to the mean?
        options:
          - {id: same, text: Nothing., feedback: The total has grown and the count has not.}
          - {id: up, text: It rises by 10.}
        answer: up
      - type: number
        id: own-mean
        draw:
          x: integers(1, 20, 4)
        prompt: What is the mean of {= x :list}?
        answer: mean(x)
        tolerance: 0.01
        slips:
          - {answer: sum(x), feedback: That is the sum. Now divide.}
      - type: challenge
        id: write-centre
        title: Centre the values
        prompt: Complete `centre(x)`, which takes the mean away from each value.
        function: centre
        starter: |
          import numpy as np


          def centre(x):
              return ...
        solution: |
          import numpy as np


          def centre(x):
              return x - np.mean(x)
        cases:
          - name: Three values
            given: x = [1, 2, 6]
          - name: Zeros and tiny values
            hidden: true
            given: x = [0, 3.4e-8, 0, -1.24e-7]
          - name: Random values
            given: x = rng.normal(10, 50, rng.integers(1, 13))
        hints:
          - '`np.mean(x)` is one number, and numpy can subtract it from a whole array.'
        mistakes:
          - name: The wrong way round
            change: x - np.mean(x)
            to: np.mean(x) - x
            message: The signs are flipped. Take the mean away from each value.
