title: Audit a Real Model
summary: >
  Two real classifiers, one of them too sure of itself. Find out which, split its score, cool it
  down, and then put your own predictions to the same test.
order: 3

data: [predictions.csv]
values:
  rows: len(odd)
  fit: split == "fit"
  test: split == "test"
  heavy: ink == "heavy"
  light: ink == "light"
  sure: maximum(network, 1 - network)
  right: (network > 0.5) == (odd == 1)
  very_sure: 0.99
  linear_parts: brier_split(linear, odd)
  network_parts: brier_split(network, odd)
  network_t: fit_temperature(network[fit], odd[fit])
  linear_t: fit_temperature(linear[fit], odd[fit])
  cooled: scale_temperature(network[test], network_t)
  linear_cooled: scale_temperature(linear[test], linear_t)
  sensor_p: [0.8, 0.8, 0.8, 0.8]
  sensor_y: [1, 0, 1, 0]
  quiz_brier: 0.19
  quiz_dsc: 0.08
  quiz_unc: 0.24

sections:
  - id: two-models
    title: Two models, one question
    blocks:
      - |
        Cover the bottom half of a handwritten digit. Is the digit odd? Sometimes the top half
        settles it, and sometimes it is honestly hard to say, which makes this a good place to ask
        for probabilities.

        We trained two classifiers on just that task. One is a **linear model**, a logistic
        regression. The other is a small neural **network**, left to train long after it had learnt
        its examples. Each then gave a probability for {= rows } images that it had never seen. An
        audit always starts from such held-out predictions: on its own training rows, a model
        tends to look better than it is.
      - type: table
        caption: On {= rows } held-out images. AUC measures ranking alone; 0.5 is guessing.
        columns:
          - label: Model
            values: "['Linear model', 'Network']"
          - label: Accuracy
            values: round([mean((linear > 0.5) == (odd == 1)), mean(right)], 3)
          - label: AUC
            values: round([auc(linear, odd), auc(network, odd)], 3)
      - |
        The network wins on both counts. But neither number asks whether its probabilities mean
        what they say. For that we need a reliability diagram. Read the counts first, then the
        intervals, and only then the shape.
      - type: reliability
        id: both-diagrams
        caption: Is the digit odd?
        label: Network
        probabilities: network
        outcomes: odd
        others:
          - label: Linear model
            probabilities: linear
            outcomes: odd
      - |
        Nearly all of the network's predictions sit in the two outer bins. The zigzag between them
        catches the eye, but it rests on a handful of images each, as the long intervals warn. The
        strongest evidence is at the ends, where the gaps look small and the intervals are smaller
        still.

        The network was at least {= very_sure :.0%} sure of {= sum(sure >= very_sure) } images. Had
        it been truthful, you would expect about {= sum(1 - sure[sure >= very_sure]) :.1f} mistakes
        among them. It made {= sum(~right[sure >= very_sure]) }. That is **overconfidence**: low
        probabilities too low, and high ones too high.

        Now switch to the linear model. It is wrong more often, and it says so.
      - type: foldout
        title: Where the data comes from
        text: |
          The images are from [Optical Recognition of Handwritten Digits](https://doi.org/10.24432/C50P49)
          by E. Alpaydin and C. Kaynak (1998), UCI Machine Learning Repository, under
          [CC BY 4.0](https://creativecommons.org/licenses/by/4.0/), as shipped with scikit-learn.
          A seeded script beside this lesson trains both models and writes their predictions.

          Each writer drew many of the digits, so the images are not quite independent, and the
          intervals here may be a little too narrow.

  - id: line-up
    title: Could it be chance?
    blocks:
      - |
        No diagram lies exactly on the diagonal. Even a truthful model wobbles, and it is easy to
        see a story in a wobble. So how wrong must a diagram look before you believe it?

        Let chance show you. Keep the model's probabilities, throw the real outcomes away, and draw
        new ones *from those probabilities*. For the new outcomes the model is truthful by
        construction. Do that several times, and hide the real diagram among the results. If you
        can pick it out, it shows something that chance does not.
      - type: lineup
        id: network-line-up
        caption: The network
        probabilities: network
        outcomes: odd
        bins: 5
        explanation: |
          Look at the two ends. In the simulated diagrams they sit on the diagonal, because hundreds
          of images leave chance little room. In the real one they are pulled towards the middle.

          ECE, the *expected calibration error*, is the mean gap between the points and the
          diagonal, with each bin weighted by its count. Notice that it is above 0 for the truthful
          diagrams too.
      - |
        Now the linear model. Take your time, and do not worry if you end up guessing.
      - type: lineup
        id: linear-line-up
        caption: The linear model
        probabilities: linear
        outcomes: odd
        bins: 5
        explanation: |
          This one is hard to find, and that is the result: with {= rows } images and these bins,
          the linear model looks much as a truthful one would. That does not prove it calibrated.
          A small fault could hide in the wobble.
      - type: choice
        id: reading-a-line-up
        title: Reading a line-up
        prompt: |
          A colleague audits a model on 40 predictions. Nobody can pick its diagram out of the
          line-up. What may the report say?
        options:
          - id: calibrated
            text: The model is calibrated.
            feedback: |
              That takes a lack of evidence for proof. With 40 predictions the truthful diagrams
              wobble so much that a badly miscalibrated one could hide among them.
          - id: cannot-tell
            text: These 40 predictions show no miscalibration beyond chance, though they could miss a good deal.
          - id: ranks-well
            text: The model ranks its cases well.
            feedback: |
              A line-up looks only at calibration. A model that gives everyone the base rate would
              blend in perfectly, and it ranks nothing.
          - id: more-bins
            text: The diagram needs more bins, until the real one stands out.
            feedback: |
              More bins leave fewer cases in each, so every diagram gets noisier. And if you try
              settings until one looks striking, you will find one by luck. It needs more *data*.
        answer: cannot-tell
        explanation: |
          A line-up can reveal a fault, but it cannot rule one out. How much it could have missed
          depends on the count, so the count goes in the report.

  - id: three-parts
    title: One score, three parts
    blocks:
      - |
        The network's Brier score is {= brier(network, odd) :.3f}, and the linear model's is
        {= brier(linear, odd) :.3f}. So the overconfident model has the better score. To see why,
        take the score apart.

        First replace the probabilities with the best ones that keep their order, judged on these
        same outcomes. That is *isotonic regression*, and it needs no choice of bins. You now have
        three Brier scores: of the model, of its recalibrated self, and of always stating the base
        rate. They give three parts.

        - **Miscalibration**, MCB, is how much recalibrating lowers the score.
        - **Discrimination**, DSC, is how far the recalibrated model beats the base rate.
        - **Uncertainty**, UNC, is the base rate's own score. It depends on the outcomes alone.
      - type: equation
        title: The first lesson's four sensors, each given {= sensor_p[0] }, of which {= sum(sensor_y) } failed
        left: \text{Brier}
        steps:
          - \text{MCB} - \text{DSC} + \text{UNC}
          - maths: "{= brier_split(sensor_p, sensor_y)[0] } - {= brier_split(sensor_p, sensor_y)[1] } + {= brier_split(sensor_p, sensor_y)[2] }"
            note: equal probabilities tell nothing apart
          - "{= brier(sensor_p, sensor_y) }"
      - type: plot
        caption: What each model loses and gains
        categories: [MCB, DSC]
        x_label: Part
        y_label: Brier score
        series:
          - kind: bars
            label: linear model
            y: round(linear_parts[:2], 3)
          - kind: bars
            label: network
            y: round(network_parts[:2], 3)
        description: >
          The network loses more to miscalibration, and gains far more from discrimination. Both
          start from the same uncertainty, {= network_parts[2] :.3f}.
      - |
        The network gives away {= network_parts[0] - linear_parts[0] :.3f} more through
        miscalibration, and wins back {= network_parts[1] - linear_parts[1] :.3f} by telling the
        digits apart. This is good news, for a correction can fix calibration afterwards. No
        correction that keeps the order can add discrimination.

        One caution: the recalibration is fitted and scored on the same rows, so it soaks up some
        noise. Even a truthful model shows a little MCB.
      - type: number
        id: missing-part
        title: The missing part of a Brier score
        prompt: |
          Another model has a Brier score of {= quiz_brier }. Its discrimination is {= quiz_dsc },
          and the uncertainty is {= quiz_unc }. What is its miscalibration?
        answer: quiz_brier + quiz_dsc - quiz_unc
        tolerance: 0.002
        slips:
          - answer: quiz_brier - quiz_dsc - quiz_unc
            feedback: |
              You have treated all three parts as costs. Discrimination is a gain, so the score
              *subtracts* it. None of the parts can be negative.
          - answer: quiz_brier - quiz_dsc + quiz_unc
            feedback: |
              You put the Brier score where MCB stands in the formula. The score is the total:
              solve {= quiz_brier } = MCB − {= quiz_dsc } + {= quiz_unc }.
          - answer: quiz_unc - quiz_dsc
            feedback: |
              That is the score that the model would have *after* recalibration. Miscalibration is
              how much worse it does now.
          - answer: quiz_unc - quiz_brier
            feedback: |
              That is how far the model beats the base rate as it stands: its discrimination, less
              its miscalibration.
        feedback: Start from Brier = MCB − DSC + UNC, and solve for MCB.
        explanation: |
          Recalibrated, the model would score {= quiz_unc } − {= quiz_dsc } =
          {= quiz_unc - quiz_dsc }. It scores {= quiz_brier }, and the difference is its
          miscalibration.
      - type: foldout
        title: Source
        text: |
          Dimitriadis, Gneiting and Jordan, "Stable reliability diagrams for probabilistic
          classifiers", *PNAS* 118(8), 2021.

  - id: temperature
    title: Turn down the confidence
    blocks:
      - |
        The simplest cure for overconfidence has one dial. Turn each probability into its log-odds,
        divide by a **temperature** $T$, and turn it back.

        $$z = \ln\frac{p}{1 - p} \qquad p_T = \frac{1}{1 + e^{-z/T}}$$

        At $T = 2$, a probability of {= very_sure } becomes
        {= scale_temperature([very_sure], 2) :.2f}, while 0.5 stays where it is. Every prediction
        keeps its place in the order, so accuracy and AUC cannot change.

        We choose $T$ by **log loss**: the mean of $-\ln$ of the probability given to what happened.
        It punishes a confident miss far harder than the Brier score does.

        The choice uses up data, so we split the predictions in two. Move the slider until the log
        loss of the *fitting* rows is as low as you can get it. The held-out rows then tell you
        whether it was worth doing.
      - type: temperature
        id: network-temperature
        caption: The network
        fit:
          probabilities: network[fit]
          outcomes: odd[fit]
        held_out:
          probabilities: network[test]
          outcomes: odd[test]
      - |
        With the fitted temperature, the network's held-out log loss falls from
        {= log_loss(network[test], odd[test]) :.3f} to {= log_loss(cooled, odd[test]) :.3f}. You can
        believe that gain, because those rows had no say in the choice. Had you steered by their
        column, they would have become fitting rows too.

        Do not expect this every time. For the linear model the best temperature is
        {= linear_t :.2f}, and the held-out log loss goes from
        {= log_loss(linear[test], odd[test]) :.4f} to {= log_loss(linear_cooled, odd[test]) :.4f}.
        There was next to nothing for this dial to fix. On real forecasts it often brings no
        improvement, and it can make things slightly worse.
      - type: callout
        title: Sometimes no temperature is best
        text: |
          Take the first lesson's four sensors, each given {= sensor_p[0] }, of which {= sum(sensor_y) } failed. The
          best probability for them is {= mean(sensor_y) }, which a rising temperature approaches
          but never reaches. An honest fit says so, where a careless one returns whatever huge
          number it stopped at.

  - id: subgroups
    title: What the average hides
    blocks:
      - |
        The linear model has passed every check so far. Here is one more. Sort the images by the
        ink in their bottom half, which the model never saw: *heavy* if there is more than usual,
        and *light* otherwise. Then look at each group alone.
      - type: reliability
        id: ink-diagrams
        caption: The linear model, by the ink in the hidden half
        label: All
        probabilities: linear
        outcomes: odd
        bins: 5
        others:
          - label: Heavy
            probabilities: linear[heavy]
            outcomes: odd[heavy]
          - label: Light
            probabilities: linear[light]
            outcomes: odd[light]
      - |
        For the {= sum(heavy) } heavy images the model says {= mean(linear[heavy]) :.2f} on average,
        and the share of odd digits is {= mean(odd[heavy]) :.2f}. For the {= sum(light) } light ones
        it says {= mean(linear[light]) :.2f}, and the share is {= mean(odd[light]) :.2f}. The two
        errors point opposite ways, so overall they cancel.

        This happens when a group says something about the outcome that the model has not used.
        Here it is only ink. Elsewhere it is a hospital, a language or an age. No single
        temperature fixes it, since the same probability needs to go down in one group and up in
        the other.

        Search enough groups and one will stray by luck. We tried a few before choosing this one
        to show you. In your own audit, name the groups that matter before you look, and confirm
        any surprise on fresh data.
      - type: challenge
        id: challenge-groups
        title: Find each group's gap
        prompt: |
          Complete `group_gaps(probabilities, outcomes, groups)`. All three are numpy arrays with
          one item for each prediction. `groups` holds whole numbers, which may come in any order
          and may skip some.

          Return `(counts, gaps)`, each with one entry for every group that occurs, from the lowest
          number to the highest. A group's gap is its mean probability minus its observed
          frequency, so a positive gap means that the model said too much.
        function: group_gaps
        starter: |
          import numpy as np


          def group_gaps(probabilities, outcomes, groups):
              counts, gaps = [], []

              # Add one count and one gap for each group.

              return counts, gaps
        solution: |
          import numpy as np


          def group_gaps(probabilities, outcomes, groups):
              counts, gaps = [], []

              for group in np.unique(groups):
                  inside = groups == group
                  counts.append(inside.sum())
                  gaps.append(probabilities[inside].mean() - outcomes[inside].mean())

              return counts, gaps
        cases:
          - name: Two gaps that cancel
            given: |
              probabilities = [0.8, 0.7, 0.2, 0.3]
              outcomes = [1, 0, 1, 0]
              groups = [0, 0, 1, 1]
          - name: Groups out of order, with numbers skipped
            given: |
              probabilities = [0.9, 0.1, 0.6, 0.4, 0.75]
              outcomes = [1, 0, 0, 1, 1]
              groups = [7, 2, 7, 2, 7]
          - name: One group
            hidden: true
            given: |
              probabilities = [0.8, 0.6, 0.9]
              outcomes = [1, 0, 0]
              groups = [3, 3, 3]
          - name: Groups of one
            hidden: true
            given: |
              probabilities = [1.0, 0.0, 0.35]
              outcomes = [0, 1, 1]
              groups = [2, 0, 1]
          - name: Groups with no gap
            hidden: true
            given: |
              probabilities = [0.0, 0.5, 1.0, 0.0, 0.5]
              outcomes = [0, 1, 1, 0, 0]
              groups = [0, 1, 2, 0, 1]
          - name: Large group numbers
            hidden: true
            given: |
              probabilities = [0.123456789, 0.87654321, 0.3, 0.65]
              outcomes = [0, 1, 1, 0]
              groups = [2024, 9, 10, 256]
          - name: Very small gaps
            hidden: true
            given: |
              probabilities = [3.4e-8, 1.24e-7, 0.9999996]
              outcomes = [0, 0, 1]
              groups = [1, 1, 2]
          - name: A large group and many small ones
            hidden: true
            given: |
              probabilities = np.sqrt(np.arange(330) / 329)
              outcomes = (np.arange(330) % 11 > 0).astype(int)
              groups = np.maximum(np.arange(330) - 299, 0)
          - name: Random predictions
            given: |
              n = rng.integers(4, 15)
              probabilities = rng.random(n)
              outcomes = rng.integers(0, 2, n)
              groups = rng.choice(rng.integers(0, 30, 4), n)
        hints:
          - "`np.unique(groups)` gives the groups that occur, already in rising order. Loop over it."
          - |
            `groups == group` is an array of `True` and `False`. Its sum is the group's count, and
            `probabilities[groups == group]` picks out the group's probabilities.
          - Take the mean of the group's probabilities, and subtract the mean of its outcomes.
        mistakes:
          - name: Sign reversed
            change: probabilities[inside].mean() - outcomes[inside].mean()
            to: outcomes[inside].mean() - probabilities[inside].mean()
            message: |
              The sizes are right, but the signs are reversed. Subtract the frequency **from** the
              mean probability, so that a model that says too much has a positive gap.
          - name: Sign dropped
            change: probabilities[inside].mean() - outcomes[inside].mean()
            to: abs(probabilities[inside].mean() - outcomes[inside].mean())
            message: |
              You have dropped the sign. Keep it: it tells which way a group is misjudged, and
              shows how two groups can cancel.
          - name: Sum in place of mean
            change: probabilities[inside].mean() - outcomes[inside].mean()
            to: probabilities[inside].sum() - outcomes[inside].sum()
            message: |
              That compares totals, which grow with the group. Compare **means**, so that a large
              group and a small one are on the same scale.
          - name: Mean absolute error
            change: probabilities[inside].mean() - outcomes[inside].mean()
            to: np.abs(probabilities[inside] - outcomes[inside]).mean()
            message: |
              That is the mean distance of each prediction from its outcome, which is large even
              for a truthful model. A gap compares the group's **two means**.
          - name: Everyone's frequency
            change: outcomes[inside].mean()
            to: outcomes.mean()
            message: |
              You compare each group's probabilities with the frequency of **all** the rows. Pick
              out the group's own outcomes too.
          - name: Groups in order of appearance
            change: np.unique(groups)
            to: dict.fromkeys(groups.tolist())
            message: |
              Your groups come in the order in which they first appear. Put them in **rising**
              order; `np.unique` does that for you.
          - name: Groups that do not occur
            change: np.unique(groups)
            to: range(groups.max() + 1)
            message: |
              You have an entry for every number up to the highest, even those that no prediction
              has. Report only the groups that **occur**.

  - id: your-model
    title: Your own predictions
    blocks:
      - |
        Now it is your turn. You need a table with one row for each held-out case: the probability
        that your model gave, and what happened. Add a column of groups if there are any that you
        care about. With scikit-learn and pandas, this writes one:

        ```python
        pd.DataFrame({
            "probability": model.predict_proba(X_test)[:, 1],
            "outcome": y_test,
        }).to_csv("predictions.csv")
        ```

        A file saved from a spreadsheet works too, and so do columns copied out of one.
      - type: foldout
        title: No model to hand?
        text: |
          Try the audit on these invented predictions. Select them all, and paste them below. Before you
          look at the result, guess: can so few rows show that a model is too sure?

          ```text
          probability,outcome
          0.99,1
          0.02,0
          0.97,0
          0.95,1
          0.01,1
          0.98,1
          0.04,0
          0.96,0
          0.03,0
          0.99,1
          0.05,1
          0.97,1
          0.02,0
          0.98,0
          0.06,0
          0.94,1
          0.03,1
          0.01,0
          0.96,1
          0.04,0
          ```
      - type: audit
        id: own-audit
      - |
        Whatever you find, report it with its count. "No clear miscalibration in 200 predictions"
        is a useful sentence. "The model is calibrated" is more than any sample can say.

        If you would rather keep the file on your own machine, install Eighty there and run the
        same audit in a terminal:

        ```text
        eighty audit predictions.csv --probability probability --outcome outcome
        ```
