# The browser tests' own lesson. It uses only the engine's blocks.
title: A tour
summary: One section for each thing that the browser does.

sections:
  - id: welcome
    title: Welcome
    blocks:
      - This section holds nothing but words.

  - id: steps
    title: Three steps
    blocks:
      - type: reveal
        id: tea
        steps: [Boil the water., Warm the pot., Pour the tea.]

  - id: pipeline
    title: A computation
    blocks:
      - type: pipeline
        id: errors
        inputs:
          - {name: p, label: Guesses, min: 0, max: 1, per: Day}
          - {name: y, label: Results, allowed: [0, 1], per: Day}
        compute: "[[mean(p), mean(y)], mean(square(p - y))]"
        examples:
          - {name: Steady, values: {p: [0.8, 0.8, 0.8, 0.8], y: [1, 0, 1, 0]}}
          - {name: Backwards, values: {p: [0.9, 0.9, 0.1, 0.1], y: [0, 0, 1, 1]}}

  - id: reading
    title: A long read
    blocks:
      - |
        ## One

        This section is taller than a small window.

        ## Two

        So the link at its end is out of sight at first.

        ## Three

        It leads to [the last challenge](second-challenge).

  - id: example
    title: An example
    blocks:
      - type: example
        id: squares
        code: |
          for number in (3, 4):
              print(number ** 2)

  - id: questions
    title: Three questions
    blocks:
      - type: choice
        id: capital
        prompt: What is the capital of France?
        options: [Lyon, Nice, Paris]
        answer: Paris
      - type: number
        id: third
        prompt: What is a third, to two decimal places?
        answer: 1 / 3
        tolerance: 0.005
      - type: several
        id: planets
        prompt: Which of these are planets?
        options: [The Moon, Mars, Venus]
        answer: [Mars, Venus]

  - id: first-challenge
    title: The first challenge
    blocks:
      - type: challenge
        id: mean-error
        prompt: Return the mean of the squared differences.
        function: mean_error
        starter: |
          import numpy as np


          def mean_error(a, b):
              return ...
        solution: |
          def mean_error(a, b): return ((a - b) ** 2).mean()
        cases:
          - given: "a = [1, 2]; b = [3, 5]"
          - given: "a = [0, 4, 2]; b = [1, 1, 1]"
          - {given: "a = [7]; b = [2]", hidden: true}
        hints: [Subtract first., Then square., Take the mean last.]
        mistakes:
          - {name: Sum, change: .mean(), to: .sum(), message: You have added them up.}

  - id: second-challenge
    title: The second challenge
    blocks:
      - type: challenge
        id: double
        prompt: Return twice the number.
        function: double
        starter: |
          def double(x):
              return ...
        solution: |
          def double(x): return 2 * x
        cases:
          - given: x = 3
