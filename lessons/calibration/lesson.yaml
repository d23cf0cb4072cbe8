title: Does Eighty Percent Mean Eighty Percent?
summary: >
  A model can rank failures well and still misstate the odds. Learn to check its confidence
  against what happened, and to say how little a small sample shows.
order: 1
guide:
  name: Botie
  portrait: botie.svg

data: [sensors.csv]
values:
  p: [0.8, 0.8, 0.8, 0.8]
  y: [1, 0, 1, 0]
  n: len(p)
  stated: p[0]
  squared_errors: square(p - y)
  five_p: full(5, 0.9)
  five_y: [1, 1, 1, 0, 0]

sections:
  - id: history
    title: Right, but too sure
    blocks:
      - |
        A classifier tells you two things at once: which class it would bet on, and how sure it
        is. We usually test only the first. Accuracy counts the bets that came off. It never asks
        whether "99% sure" was any safer than "60% sure".

        Those are different skills. A model may put the risky cases reliably above the safe ones,
        and still exaggerate every risk. That does no harm while you only need a ranking. It does
        as soon as someone uses the number itself, to order spare parts or to decide whether a
        warning is worth a night's sleep.

        A model whose probabilities can be taken at face value is called **calibrated**.
      - |
        Weather forecasters have checked their probabilities in this way for a long time. In 2017,
        Chuan Guo, Geoff Pleiss, Yu Sun and Kilian Weinberger put the same question to modern neural
        networks, and found that many were more confident than their accuracy justified. They
        compared several corrections. One of the simplest, *temperature scaling*, often did well.

        This lesson is far smaller. It does not repeat their experiments, and it will not show that
        one correction suits every model. It teaches the check itself, on numbers small enough to
        follow by eye.
      - type: callout
        guide: true
        text: |
          Hello, I'm Botie. I look after a model that predicts which sensors will fail this month.
          It is fond of saying {= stated :.0%}. Will you help me find out whether it means it?
      - type: foldout
        title: Sources
        text: |
          - Chuan Guo, Geoff Pleiss, Yu Sun and Kilian Q. Weinberger, "On Calibration of Modern
            Neural Networks". ICML 2017, *PMLR* 70:1321–1330.
          - Glenn W. Brier, "Verification of Forecasts Expressed in Terms of Probability".
            *Monthly Weather Review* 78(1), 1950.

          Botie and all the sensors in this lesson are invented.

  - id: four-sensors
    title: Four sensors, one promise
    blocks:
      - |
        When a model gives a sensor an {= stated :.0%} chance of failing, it makes a promise that
        you can test. It is a promise about a crowd: *among many sensors like this one, about
        {= 10 * stated } in 10 will fail.*

        Botie has a very small crowd. Let's see how the promise held up.
      - type: reveal
        id: four-sensors-worked
        steps:
          - title: What the model said
            blocks:
              - Four sensors were each given the same probability of failing.
              - type: table
                caption: Invented sensors, before the month began.
                per: Sensor
                columns:
                  - {label: Failure probability, values: p, tone: probability}
          - title: What happened
            blocks:
              - A month later we know the outcomes. We write 1 for a failure and 0 for a healthy sensor.
              - type: table
                caption: The same invented sensors, a month later.
                per: Sensor
                columns:
                  - {label: Failure probability, values: p, tone: probability}
                  - {label: Outcome, values: y, tone: outcome}
          - title: Set the two side by side
            blocks:
              - type: equation
                title: Mean probability
                left: \bar p
                tone: probability
                steps:
                  - \frac{{= p :sum}}{{= n }} = {= mean(p) }
              - type: equation
                title: Observed frequency
                left: \bar y
                tone: outcome
                steps:
                  - \frac{{= y :sum}}{{= n }} = {= mean(y) }
              - |
                The model said {= mean(p) }. The sensors said {= mean(y) }.
      - |
        Suppose the two numbers disagree. Was the model overconfident, or was it just an odd month?
        **Four cases cannot tell you.** An honest model will sometimes have a run of luck, just as
        a fair coin sometimes lands heads three times running.

        So here is the first habit to take away: whenever you report a frequency, report the count
        that it came from.

  - id: workshop
    title: The workshop
    blocks:
      - type: callout
        guide: true
        text: |
          Here is the report I'd like for any group of sensors. First a pair: how confident the
          model was, beside how often the sensors failed. Then, apart from that pair, one number
          for its squared error.
      - |
        One line of numpy does it, with `p` for the probabilities and `y` for the outcomes. Pick an
        example or type your own values, and watch each operation do its part. Point at one sensor's
        value, or move to it with the keyboard, to follow that sensor from stage to stage.
      - type: pipeline
        id: report
        inputs:
          - name: p
            label: Failure probabilities
            hint: One for each sensor, from 0 to 1.
            min: 0
            max: 1
            per: Sensor
            tone: probability
          - name: y
            label: Observed failures
            hint: 1 for a failure, 0 for a healthy sensor.
            allowed: [0, 1]
            per: Sensor
            tone: outcome
        compute: "[[mean(p), mean(y)], mean(square(p - y))]"
        parts: [Mean probability, Observed frequency, Mean squared error]
        captions:
          mean(p): How confident the model was of a failure, on average.
          mean(y): The mean of zeros and ones is the share of ones.
          "[mean(p), mean(y)]": Confidence beside frequency.
          p - y: One error for each sensor. It is negative where the sensor failed.
          square(p - y): Squaring removes the signs, and makes large errors count for more.
          mean(square(p - y)): One number for the group. You will meet it again as the Brier score.
          "[[mean(p), mean(y)], mean(square(p - y))]": The pair, and then the score.
        examples:
          - name: Four sensors
            values: {p: p, y: y}
          - name: Promise kept
            values: {p: [0.8, 0.8, 0.8, 0.8, 0.8], y: [1, 1, 1, 1, 0]}
            note: The pair agrees. Some error remains, because each outcome is still 0 or 1.
          - name: Coin toss
            values: {p: [0.5, 0.5, 0.5, 0.5], y: [0, 0, 1, 1]}
            note: The pair agrees, but the model has told you nothing about any one sensor.
          - name: Sure and right
            values: {p: [0.1, 0.1, 0.9, 0.9], y: [0, 0, 1, 1]}
            note: The same pair as the coin toss, with far less error.
          - name: Sure and wrong
            values: {p: [0.9, 0.9, 0.1, 0.1], y: [0, 0, 1, 1]}
            note: The means agree, yet every call is wrong. This is why Botie wants the third number.
      - |
        Be clear about what this report is. It describes one group of sensors. With so few of them
        it is no precise estimate of how the model behaves in the long run, and it fits no
        correction: the model is exactly as it was.

  - id: repeated-predictions
    title: Many predictions, not one
    blocks:
      - |
        A sensor is given {= stated :.0%} and stays healthy. Was the model wrong? Not at all. It
        told you to expect this about one time in {= 1 / (1 - stated) }. Short of a claim to be
        certain, no single outcome can refute a probability.

        Calibration is about **frequencies among like estimates**. Of all the sensors given about
        0.8, do about 80% fail? Of those given about 0.2, do about 20%?

        A real model rarely says exactly the same number twice, so we gather similar predictions
        into *bins*. For each bin we plot the mean probability against the share of sensors that
        failed. That is a **reliability diagram**. A calibrated model's points lie near the diagonal.
      - type: reliability
        id: fleet-diagram
        caption: A fleet of {= len(fleet_p) } invented sensors
        probabilities: fleet_p
        outcomes: fleet_y
        bins: 5
      - |
        A point below the diagonal means fewer failures than the model said; a point above means more.
        The line through each point is a *95% Wilson interval*: the long-run frequencies that could
        plausibly have given that bin's count.

        With five bins, this model looks close to honest, but a little too sure at both ends: its safest
        sensors failed more often than it said, and its riskiest less often. Only the first gap is wider
        than its interval allows, and with five intervals one narrow miss may be luck. Drag the
        number of bins up, and watch the intervals grow.
      - |
        Wide bins hold more sensors, so their frequencies are steadier, but they blur together
        predictions that are not much alike. Narrow bins keep the detail and wobble more. With
        little data, your choice of bins changes the picture. If a pattern comes and goes as you
        change them, do not lean on it.

  - id: one-group
    title: One group, worked through
    blocks:
      - |
        Botie's four sensors all have the same probability, so they share one bin and make one
        point on a reliability diagram. Its distance from the diagonal is the bin's **gap**.
      - type: equation
        left: \text{gap}
        steps:
          - maths: \bar p - \bar y
            note: mean probability, less observed frequency
          - maths: "{= mean(p) } - {= mean(y) }"
            note: from {= n } sensors
          - "{= mean(p) - mean(y) }"
      - |
        The model expected more failures than there were, so it *looks* overconfident. That is a
        true statement about these four sensors.

        The long-run gap is another matter, and we do not know it. With $n = {= n }$, each sensor
        moves the frequency by {= 1 / n }. Had just one more failed, the frequency would have been
        {= (sum(y) + 1) / n } and the gap only {= mean(p) - (sum(y) + 1) / n }.
      - type: callout
        guide: true
        text: |
          Then I won't write “overconfident by {= mean(p) - mean(y) }”. I'll write “predicted
          {= mean(p) }, observed {= sum(y) } of {= n }”, and the count stays in the report.

  - id: brier-score
    title: The Brier score
    blocks:
      - |
        The gap compares two averages, so errors in opposite directions can cancel inside it. The
        **Brier score** holds each prediction to account. Take the difference between a probability
        and its outcome, square it, and average over all the sensors.
      - type: equation
        left: \text{Brier}
        steps:
          - maths: \frac{1}{n} \sum_{i=1}^{n} (p_i - y_i)^2
          - maths: \frac{{= squared_errors :sum}}{{= n }}
          - "{= mean(squared_errors) }"
      - |
        Lower is better. A score of 0 means certain and right every time, and 1 means certain and
        wrong every time. Confident misses cost most: each sensor that failed as expected adds
        {= min(squared_errors) }, while each one that stayed healthy adds {= max(squared_errors) },
        which is {= max(squared_errors) / min(squared_errors) } times as much.

        The score rewards two things at once. One is calibration. The other is *discrimination*:
        giving higher probabilities to the sensors that go on to fail. A model can make up for a
        lack of one with more of the other.
      - |
        Take four other sensors, with outcomes 0, 0, 1 and 1. One model says 0.5 for all of them. Half
        fail, so it is calibrated. Another says 0.4, 0.4, 0.6 and 0.6. None of its 0.4s fail and all of
        its 0.6s do, so on these sensors it is miscalibrated. Yet it gets the better score.
      - type: plot
        caption: Brier score on the outcomes 0, 0, 1, 1 (lower is better)
        categories: ["Calibrated: 0.5 for all", "Miscalibrated: .4 .4 .6 .6"]
        x_label: Model
        y_label: Brier score
        series:
          - kind: bars
            y: "[brier(full(4, 0.5), [0, 0, 1, 1]), brier([0.4, 0.4, 0.6, 0.6], [0, 0, 1, 1])]"
        description: >
          The calibrated constant scores {= brier(full(4, 0.5), [0, 0, 1, 1]) }. The miscalibrated model
          scores {= brier([0.4, 0.4, 0.6, 0.6], [0, 0, 1, 1]) }, because it tells the sensors apart.
      - |
        So a lower Brier score does not by itself mean better calibration. Read the score for the
        overall quality, and look at calibration and discrimination each on its own.

  - id: corrections
    title: Correcting a model
    blocks:
      - |
        If a model is reliably too sure, you need not retrain it. A **calibrator** is a small extra
        function that maps the model's scores to better probabilities. It might learn, say, that
        when this model says 0.8, the truth is nearer 0.6. Temperature scaling, logistic (Platt)
        scaling and isotonic regression are all calibrators.

        A calibrator is itself a fitted model, so it needs data of its own.

        | Data | Its job |
        | --- | --- |
        | Training | Fit the model. |
        | Calibration | Fit the calibrator, on labelled cases that the model did not train on. |
        | Test | Judge the two together, on cases that neither has seen. |

        When labels are scarce, cross-validation can take the place of a separate calibration set.
        The final judgement still needs other data again.

        ## What a correction cannot promise

        A model that is calibrated overall may be miscalibrated for a subgroup: too gloomy about
        indoor sensors, and too hopeful about outdoor ones. It may also drift once the world shifts,
        with a new supplier or a harder winter.

        Nor is calibration enough. If 30% of all sensors fail, a model that says 0.3 for every one
        is perfectly calibrated. It also ranks nothing, and cannot tell you which sensor to visit.
      - type: callout
        guide: true
        text: |
          So in [the workshop](workshop) we only *measured*. Nothing was fitted there, and my model
          is no better for it yet. I just know what to ask.

  - id: noisy-bins
    title: Bins are noisy too
    blocks:
      - |
        Each point on a reliability diagram is an estimate from a sample, and a small sample is
        noisy. Even a perfectly honest model draws a jagged diagram when its bins are nearly empty.

        That brings us back to [Botie's four sensors](four-sensors). Imagine a model that is
        exactly right: each sensor really does fail with probability {= stated }. How often would it
        look as bad as Botie's did?
      - type: chance
        id: truthful-groups
        caption: Overconfidence, or luck?
        probability: stated
        size: n
        positives: sum(y)
        members: sensors
        event: failures
        explanation: |
          So a truthful model gives at most {= sum(y) } failures in {= n } about one time in
          {= 1 / binomial_cdf(sum(y), n, stated) :.1f}, or {= binomial_cdf(sum(y), n, stated) :.2%} of the
          time. Botie's result may well be luck. The 95% Wilson interval for {= sum(y) } of {= n } is
          [{= wilson(sum(y), n) :.3f}], and {= stated } lies inside it.

          Now raise the group size, with half still failing. The Wilson interval first excludes
          {= stated } at $n = {= 2 + 2 * argmax(wilson(arange(1, 20), 2 * arange(1, 20))[1] < stated) }$.
          Two other common methods need more: the exact binomial test 10 sensors, and the
          Clopper-Pearson interval 12. Methods disagree on small samples, so name the one that you used.
      - |
        ## Reading a diagram with care

        - **Show the counts**, and do not over-read a zigzag that rests on a handful of cases.
        - **Bins hide what happens inside them.** Errors in opposite directions can cancel within
          one bin. Read a *proper scoring rule* beside the diagram, such as the Brier score or log
          loss, whose expected value is best when you state the true probability. Add other
          summaries too.
        - **A good average says nothing certain about subgroups.** Check the ones that matter.
      - type: callout
        title: The edge rule
        text: |
          Every prediction must land in exactly one bin. **A bin holds its lower edge and not its
          upper edge, except the last, which holds both.** With edges 0, 0.5 and 1, both 0.5 and 1
          fall in the second bin. You will need this in [the last challenge](challenge-bins).

  - id: same-decisions
    title: Same decisions, different scores
    blocks:
      - type: prose
        text: |
          Suppose Botie sends out a technician whenever a probability is at least 0.5. Here are two
          models that would send technicians to exactly the same sensors, and both would be right every
          time. Accuracy cannot tell them apart.

          One of them hedges and the other commits. Which will have the lower Brier score? Decide, then
          run the code.
      - type: example
        id: two-models
        code: |
          import numpy as np

          outcomes = np.array([0, 0, 1, 1])
          hesitant = np.array([0.4, 0.4, 0.6, 0.6])
          confident = np.array([0.1, 0.1, 0.9, 0.9])

          # The same decision for every sensor.
          assert np.array_equal(hesitant >= 0.5, confident >= 0.5)

          for probabilities in (hesitant, confident):
              brier = np.mean((probabilities - outcomes) ** 2)
              print(f"{brier:.2f}")
        prints: |
          0.16
          0.01
      - type: foldout
        title: Which was lower, and why?
        text: |
          The hesitant model scores {= mean(square([0.4, 0.4, 0.6, 0.6] - array([0, 0, 1, 1]))) } and
          the confident one {= mean(square([0.1, 0.1, 0.9, 0.9] - array([0, 0, 1, 1]))) }. A threshold
          keeps only which side of 0.5 a probability fell on. The Brier score also hears how loudly it
          was said.
      - type: prose
        text: |
          Now make the world less obliging. Change the outcomes to `[0, 1, 0, 1]`, so that both models
          get two sensors wrong, and run the code again. Confidence is only a bargain when it is earned.

          Two cautions before you crown a winner. The score of one small batch does not establish that
          either model is calibrated. And it would be easy to stretch the hesitant probabilities until
          they matched these four outcomes, but a correction that is fitted and judged on the same rows
          is marking its own homework. Judge it on rows it has never seen.

  - id: questions
    title: Three questions
    blocks:
      - Try each as often as you like. A wrong answer gets a reason, so it is never wasted.
      - type: choice
        id: one-healthy-sensor
        title: One healthy sensor
        prompt: |
          The model gives a sensor a failure probability of {= stated }. The sensor stays healthy.
          What follows about the model?
        options:
          - id: overconfident
            text: It is overconfident.
            feedback: |
              Overconfidence is a pattern across many predictions. A perfectly calibrated model
              sees a healthy sensor after {= 1 - stated :.0%} of its predictions of {= stated }.
          - id: should-be-zero
            text: It should have said 0 for this sensor.
            feedback: |
              That judges the forecast with hindsight. A probability describes what could be known
              beforehand, and unlikely things do happen.
          - id: almost-nothing
            text: Almost nothing.
          - id: calibrated
            text: It is calibrated, since it allowed for this outcome.
            feedback: |
              Any probability below 1 allows for a healthy sensor. One outcome cannot confirm
              calibration, any more than it can refute it.
        answer: almost-nothing
        explanation: |
          The model expected this about one time in {= 1 / (1 - stated) }. To learn whether it is
          calibrated, you need the frequency among many similar predictions.
      - type: number
        id: five-sensors
        title: The Brier score of five sensors
        prompt: |
          Five sensors are each given a failure probability of 0.9. Three of them fail. What is the
          Brier score, to two decimal places?
        answer: mean(square(five_p - five_y))
        tolerance: 0.005
        slips:
          - answer: mean(five_p) - mean(five_y)
            feedback: |
              That is the *gap* between the mean probability and the frequency. The Brier score
              takes each sensor's own error, squares it, and then averages.
          - answer: square(mean(five_p) - mean(five_y))
            feedback: |
              That is the gap, squared. You averaged first, which lets errors cancel. Square each
              sensor's error first, and average last.
          - answer: mean(abs(five_p - five_y))
            feedback: |
              That is the mean *absolute* error. Square each error, instead of dropping its sign.
          - answer: sum(square(five_p - five_y))
            feedback: |
              That is the *sum* of the squared errors. One step is left: divide by the number of
              sensors.
          - answer: mean(square(five_p - (1 - five_y)))
            feedback: |
              You have the outcomes the wrong way round. A failure is a 1, and three sensors failed.
        feedback: |
          Work out $(p - y)^2$ for a sensor that fails ($y = 1$) and for one that does not
          ($y = 0$). Then average over all five.
        explanation: |
          The squared errors are {= square(five_p - five_y) :list}, and their mean is
          {= mean(square(five_p - five_y)) }. Nearly all of it comes from the two confident misses.
      - type: several
        id: which-claims
        title: Which claims hold
        prompt: Which of these claims hold?
        options:
          - id: lower-brier
            text: Of two models, the one with the lower Brier score is the better calibrated.
            feedback: |
              The score mixes calibration with discrimination. In [section 6](brier-score), a
              miscalibrated model beat a calibrated one.
          - id: base-rate
            text: A model can be calibrated and still be useless for ranking sensors.
            feedback: Predicting the base rate for every sensor does just that.
          - id: same-rows
            text: A calibrator is best judged on the rows that it was fitted to.
            feedback: |
              Those rows flatter it, because it has been shaped to their accidents. Judge it on
              data that it has never seen.
          - id: same-labels
            text: Two models can make the same decisions and have different Brier scores.
            feedback: A threshold throws away how confident each prediction was.
          - id: subgroups
            text: If a model is calibrated overall, it is calibrated for every subgroup.
            feedback: |
              Errors in opposite directions can cancel. A model may be too high for one group and
              too low for another, and look fine on average.
          - id: jagged
            text: A calibrated model can draw a jagged reliability diagram.
            feedback: With few cases in a bin, its frequency is mostly noise.
        answer: [base-rate, same-labels, jagged]

  - id: challenge-report
    title: "Challenge: the calibration report"
    blocks:
      - type: prose
        text: |
          You have followed Botie's report one operation at a time. Now write it yourself, for any group
          of sensors.
      - type: challenge
        id: challenge-report
        title: Write the calibration report
        prompt: |
          Complete `calibration_report(probabilities, outcomes)`. Both arguments are numpy arrays with
          one item for each sensor, and there is always at least one sensor. An outcome of 1 is a
          failure.

          Return `[[mean probability, observed frequency], Brier score]`, without rounding. Lists,
          tuples and arrays are all fine.
        function: calibration_report
        starter: |
          import numpy as np


          def calibration_report(probabilities, outcomes):
              mean_probability = ...
              frequency = ...
              brier = ...
              return [[mean_probability, frequency], brier]
        solution: |
          import numpy as np


          def calibration_report(probabilities, outcomes):
              mean_probability = np.mean(probabilities)
              frequency = np.mean(outcomes)
              brier = np.mean((probabilities - outcomes) ** 2)
              return [[mean_probability, frequency], brier]
        cases:
          - name: Botie's four sensors
            given: |
              probabilities = [0.8, 0.8, 0.8, 0.8]
              outcomes = [1, 0, 1, 0]
          - name: Three different probabilities
            given: |
              probabilities = [0.9, 0.2, 0.7]
              outcomes = [1, 0, 0]
          - name: A single sensor
            hidden: true
            given: |
              probabilities = [0.3]
              outcomes = [1]
          - name: Certain, and wrong both times
            hidden: true
            given: |
              probabilities = [1.0, 0.0]
              outcomes = [0, 1]
          - name: No failures at all
            hidden: true
            given: |
              probabilities = [0.05, 0.4, 0.15, 0.1, 0.25]
              outcomes = [0, 0, 0, 0, 0]
          - name: Every sensor failed
            hidden: true
            given: |
              probabilities = [0.5, 1.0, 0.987654321]
              outcomes = [1, 1, 1]
          - name: Certain that all will fail
            hidden: true
            given: |
              probabilities = [1.0, 1.0]
              outcomes = [1, 1]
          - name: Certain that none will fail
            hidden: true
            given: |
              probabilities = [0.0, 0.0, 0.0]
              outcomes = [0, 0, 0]
          - name: Very small probabilities
            hidden: true
            given: |
              probabilities = [3.4e-8, 1.24e-7]
              outcomes = [0, 0]
          - name: Three hundred sensors
            hidden: true
            given: |
              probabilities = np.sqrt(np.arange(300) / 299)
              outcomes = (np.arange(300) % 11 > 0).astype(int)
          - name: A random group of sensors
            given: |
              n = rng.integers(2, 13)
              probabilities = rng.random(n)
              outcomes = rng.integers(0, 2, n)
        hints:
          - |
            All three numbers are means. The outcomes are zeros and ones, so their mean is already the
            share of sensors that failed.
          - |
            `probabilities - outcomes` subtracts item by item, and gives one error for each sensor. You
            need no loop.
          - |
            For the Brier score the order matters: subtract, then square each error with `** 2`, and
            only then take `np.mean`.
        mistakes:
          - name: Sum in place of mean
            change: np.mean((probabilities - outcomes) ** 2)
            to: np.sum((probabilities - outcomes) ** 2)
            message: |
              Your squared errors are right, but you have added them up. A total grows with every extra
              sensor. The Brier score is their **mean**, so that groups of any size can be compared.
          - name: Absolute error
            change: (probabilities - outcomes) ** 2
            to: np.abs(probabilities - outcomes)
            message: |
              That is the mean *absolute* error. The Brier score **squares** each error, which is what
              makes a confident miss cost so much more than a hesitant one.
          - name: Gap between the means, squared
            change: np.mean((probabilities - outcomes) ** 2)
            to: (mean_probability - frequency) ** 2
            message: |
              You averaged first and squared afterwards, so errors in opposite directions have cancelled.
              Square **each sensor's** error, and take the mean last.
          - name: Errors not squared
            change: (probabilities - outcomes) ** 2
            to: probabilities - outcomes
            message: |
              That is the mean of the errors as they stand, where too high and too low cancel out.
              **Square** each error before you take the mean.
          - name: Square root taken
            change: np.mean((probabilities - outcomes) ** 2)
            to: np.sqrt(np.mean((probabilities - outcomes) ** 2))
            message: |
              One step too many: that is the *root* mean squared error. The Brier score stops before the
              square root.
          - name: Every probability against every outcome
            change: (probabilities - outcomes)
            to: (probabilities[:, None] - outcomes)
            message: |
              Your score compares every probability with every outcome, not each with its own. That
              happens when a column of shape `(n, 1)` meets a row of shape `(n,)`: numpy broadcasts them
              into a square. Choose **Follow my operations** and watch the shapes.
          - name: The pair swapped
            change: "[mean_probability, frequency]"
            to: "[frequency, mean_probability]"
            message: |
              The numbers are right, but the pair is the wrong way round. The mean probability comes
              first, then the observed frequency.
          - name: Frequency rounded down
            change: np.mean(outcomes)
            to: int(np.mean(outcomes))
            message: |
              Your frequency has been cut down to a whole number. `//` does that, and so does
              `statistics.mean` on numpy's integers. Use `/`, `np.mean` or `statistics.fmean`.
          - name: Count in place of frequency
            change: np.mean(outcomes)
            to: np.sum(outcomes)
            message: |
              You have counted the failures. The observed frequency is their **share** of the group, a
              number from 0 to 1 that can stand beside a probability.

  - id: challenge-bins
    title: "Challenge: the reliability table"
    blocks:
      - type: prose
        text: |
          A real model gives every sensor a different probability, so there are no ready-made groups.
          Bins make them. The table that you build here holds the numbers behind a reliability diagram,
          counts included.
      - type: challenge
        id: challenge-bins
        title: Build the reliability table
        prompt: |
          Complete `reliability_table(probabilities, outcomes, edges)`. All three arguments are numpy
          arrays. The edges rise from 0 to 1, and may be unevenly spaced.

          Return `(counts, mean_probabilities, frequencies)`, each with one entry for every bin.

          - A bin holds its lower edge but not its upper edge. The last bin holds both, so that a
            probability of 1 has a home.
          - An empty bin keeps its place. Its count is 0, and both of its means are `np.nan`.
        function: reliability_table
        starter: |
          import numpy as np


          def reliability_table(probabilities, outcomes, edges):
              bins = len(edges) - 1
              counts = np.zeros(bins, dtype=int)
              mean_probabilities = np.full(bins, np.nan)
              frequencies = np.full(bins, np.nan)

              # Find each sensor's bin, then fill in the three arrays.

              return counts, mean_probabilities, frequencies
        solution: |
          import numpy as np


          def reliability_table(probabilities, outcomes, edges):
              bins = len(edges) - 1
              counts = np.zeros(bins, dtype=int)
              mean_probabilities = np.full(bins, np.nan)
              frequencies = np.full(bins, np.nan)

              ids = np.searchsorted(edges, probabilities, side="right") - 1
              ids = np.minimum(ids, bins - 1)  # 1.0 belongs to the last bin.
              for i in range(bins):
                  inside = ids == i
                  counts[i] = inside.sum()
                  if counts[i] > 0:
                      mean_probabilities[i] = probabilities[inside].mean()
                      frequencies[i] = outcomes[inside].mean()

              return counts, mean_probabilities, frequencies
        cases:
          - name: Two bins
            given: |
              probabilities = [0.1, 0.3, 0.6, 0.8, 0.85]
              outcomes = [0, 1, 1, 0, 1]
              edges = [0, 0.5, 1]
          - name: An empty bin in the middle
            given: |
              probabilities = [0.1, 0.2, 0.9]
              outcomes = [0, 0, 1]
              edges = [0, 0.25, 0.75, 1]
          - name: Probabilities on the edges
            given: |
              probabilities = [0.0, 0.2, 0.5, 1.0]
              outcomes = [0, 1, 0, 1]
              edges = [0, 0.5, 1]
          - name: Uneven bins
            hidden: true
            given: |
              probabilities = [0.65, 0.05, 0.2, 0.95, 0.1, 0.7, 0.4]
              outcomes = [1, 0, 0, 1, 1, 0, 0]
              edges = [0, 0.1, 0.7, 1]
          - name: One bin for everything
            hidden: true
            given: |
              probabilities = [0.8, 0.3, 1.0]
              outcomes = [1, 0, 0]
              edges = [0.0, 1.0]
          - name: Empty bins at both ends
            hidden: true
            given: |
              probabilities = [0.45, 0.55]
              outcomes = [1, 0]
              edges = [0, 0.2, 0.5, 0.8, 1]
          - name: A bin of zeros and a bin of ones
            hidden: true
            given: |
              probabilities = [0.0, 1.0, 0.0, 1.0]
              outcomes = [0, 1, 1, 1]
              edges = [0, 0.3, 0.6, 1]
          - name: No failures at all
            hidden: true
            given: |
              probabilities = [0.123456789, 0.87654321]
              outcomes = [0, 0]
              edges = [0, 0.5, 1]
          - name: Close to an edge
            hidden: true
            given: |
              probabilities = [0.001, 0.399, 0.401, 0.999]
              outcomes = [0, 1, 0, 1]
              edges = [0, 0.4, 1]
          - name: Just below, at and just above every edge
            hidden: true
            given: |
              edges = np.array([0, 0.1, 1 / 3, 0.7, 1])
              probabilities = np.unique([np.nextafter(edges, 0), edges, np.nextafter(edges, 1)])
              outcomes = np.arange(len(probabilities)) % 2
          - name: Very narrow bins
            hidden: true
            given: |
              probabilities = [3.4e-8, 0.5, 0.999999999999, 1.0]
              outcomes = [0, 1, 0, 1]
              edges = [0, 1e-7, 0.5, 0.500000000001, 0.9999999999995, 1]
          - name: Three hundred sensors in twenty bins
            hidden: true
            given: |
              probabilities = (np.arange(300) / 299) ** 25
              outcomes = (np.arange(300) % 11 > 0).astype(int)
              edges = np.arange(21) / 20
          - name: Random sensors and edges
            given: |
              edges = np.array([0, *np.sort(rng.random(rng.integers(1, 5))), 1])
              beside = [*np.nextafter(edges, 0), *edges, *np.nextafter(edges, 1)]
              probabilities = rng.choice([*beside, *rng.random(15)], rng.integers(3, 13))
              outcomes = rng.integers(0, 2, len(probabilities))
        hints:
          - |
            Take one bin at a time. Bin `i` runs from `edges[i]` to `edges[i + 1]`. If `inside` is an
            array of `True` and `False` that marks its sensors, then `inside.sum()` counts them and
            `probabilities[inside]` picks them out.
          - |
            `np.searchsorted(edges, probabilities, side="right") - 1` gives every sensor's bin at once,
            and puts a probability that sits on an edge in the bin above it. Look at what it does with 1.0.
          - |
            Cap the bin numbers with `np.minimum(ids, bins - 1)`. Then, for each `i`, let
            `inside = ids == i`, and fill in the two means only if the count is above 0. The starter has
            already put NaN in the rest.
        mistakes:
          - name: 1.0 dropped
            change: np.minimum(ids, bins - 1)
            to: ids
            message: |
              A sensor has gone missing: the one with a probability of exactly 1. Every other bin leaves
              out its upper edge, but the **last bin holds both edges**. The counts should always add up
              to the number of sensors.
          - name: Wrong side of an edge
            change: np.searchsorted(edges, probabilities, side="right") - 1
            to: np.maximum(np.searchsorted(edges, probabilities, side="left") - 1, 0)
            message: |
              A probability that sits exactly on an edge has gone into the bin below it. A bin holds its
              **lower** edge, so with edges 0, 0.5 and 1, the probability 0.5 belongs to the second bin.
          - name: Wrong side of an edge, and 0 dropped
            change: side="right"
            to: side="left"
            message: |
              Your bins hold their upper edge and leave out their lower one, so a probability of 0 is in
              no bin at all. Turn the rule round: `lower <= p < upper`, except in the last bin, which
              holds 1 as well.
          - name: Edges counted twice
            change: ids == i
            to: (probabilities >= edges[i]) & (probabilities <= edges[i + 1])
            message: |
              A probability on an edge has been counted in both of its neighbouring bins. Only the
              **last** bin holds its upper edge.
          - name: Empty bins left out
            change: return counts, mean_probabilities, frequencies
            to: return counts[counts > 0], mean_probabilities[counts > 0], frequencies[counts > 0]
            message: |
              Your table leaves out the empty bins, so a reader can no longer tell which entry belongs to
              which bin. Keep each one, with a count of 0 and `np.nan` for both means.
          - name: Zero for an empty bin
            change: np.full(bins, np.nan)
            to: np.zeros(bins)
            message: |
              You report 0 for the means of an empty bin. A frequency of 0 says "we looked, and none
              failed", but here there was nothing to look at. Use `np.nan`.
          - name: A bin of zeros taken for empty
            change: counts[i] > 0
            to: probabilities[inside].any()
            message: |
              A bin whose probabilities are all 0 has been treated as empty. `.any()` on the
              probabilities asks whether any is **not zero**. Ask whether the bin's count is above 0.
          - name: Middle of the bin
            change: probabilities[inside].mean()
            to: (edges[i] + edges[i + 1]) / 2
            message: |
              You have used the middle of each bin. Its sensors may crowd towards one end, so take the
              mean of the probabilities that actually fall inside it.
          - name: Even bins assumed
            change: np.searchsorted(edges, probabilities, side="right") - 1
            to: (probabilities * bins).astype(int)
            message: |
              Your code works when all the bins are the same width, but these are not. Compare each
              probability with the `edges` that you were given.
          - name: 1.0 given a bin of its own
            code: |
              import numpy as np

              def reliability_table(p, y, edges):
                  ids = np.digitize(p, edges) - 1
                  counts = np.bincount(ids, minlength=len(edges) - 1)
                  return counts, *(np.bincount(ids, w, len(counts)) / counts for w in (p, y))
            message: |
              A probability of exactly 1 has been given an extra bin of its own, past the last edge. The
              **last bin holds both edges**, so cap the bin numbers before you count.
          - name: Empty bins at the end lost
            change: return counts, mean_probabilities, frequencies
            to: return [a[:ids.max() + 1] for a in (counts, mean_probabilities, frequencies)]
            message: |
              Your table stops at the last bin that has a sensor in it. The empty bins after it need
              their entries too. If you use `np.bincount`, give it `minlength`.
          - name: One row for each bin
            change: return counts, mean_probabilities, frequencies
            to: return list(zip(counts, mean_probabilities, frequencies))
            message: |
              The numbers are right, but you have grouped them by bin. Return three sequences: all the
              counts, then all the mean probabilities, then all the frequencies.
          - name: Count in place of frequency
            change: outcomes[inside].mean()
            to: outcomes[inside].sum()
            message: |
              You have counted each bin's failures. The frequency is their **share** of the bin, so
              divide by the bin's count.
