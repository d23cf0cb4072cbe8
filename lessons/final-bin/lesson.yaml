title: Where a Probability of 1.0 Goes
summary: >
  Binning looks like the easy part, until one score falls off the end. Learn the edge rule, and
  write a function that keeps it.
order: 2

values:
  scores: [0, 0.25, 0.5, 0.75, 1]
  edges: [0, 0.5, 1]
  near_half: [nextafter(0.5, 0), 0.5, nextafter(0.5, 1)]
  tenths: [0.3, 0.6, 0.7]
  quarters: arange(5) / 4
  batch: [0.2, 0.5, 0.74, 0.75, 0.9, 1, 1]

sections:
  - id: edge-rule
    title: The edge rule
    blocks:
      - |
        Cut the range from 0 to 1 at the edges {= edges :list}, and you have two bins. Most scores
        plainly belong to one or the other. But where does 0.5 go? And where does 1?

        Any answer would do, so long as every score lands in exactly one bin and all your code
        agrees. We will use the rule of `np.histogram`.
      - type: callout
        title: The edge rule
        text: A bin holds its lower edge and not its upper edge, but **the last bin holds both**.
      - |
        So the first bin is $0 \le s < 0.5$ and the second is $0.5 \le s \le 1$. Both 0.5 and 1
        fall in the second.
      - type: table
        caption: Bins are numbered from 0, as numpy counts.
        columns:
          - {label: Score, values: scores, tone: probability}
          - {label: Bin, values: "bin_ids(scores, edges)"}
      - |
        Why fuss? `np.histogram` gives you the count in each bin, but it does not say which score
        went where. For a bin's mean probability you need that too, so you work out an *id* for
        each score in some other way.

        Now two pieces of code are doing the binning. If they disagree about one edge, a score is
        counted by one and lost by the other, and no error tells you so. Scores of exactly 1 are not
        rare, either: trees, nearest neighbours and rounded outputs all produce them.

  - id: off-the-end
    title: One score falls off the end
    blocks:
      - |
        `np.searchsorted(edges, scores, side="right")` counts the edges that are at or below each
        score. Take away 1 and you have a bin id. It is right for every score but one.

        Follow the last score through the stages. Two bins have the ids 0 and 1, yet it is given a
        2, and **there is no bin 2**. Capping the ids at the last bin brings it home.
      - type: pipeline
        id: ids
        inputs:
          - name: scores
            label: Scores
            hint: From 0 to 1. The edges are 0, 0.5 and 1.
            min: 0
            max: 1
            per: Score
            tone: probability
        compute: |
          raw = searchsorted(edges, scores, side="right") - 1
          last = len(edges) - 2
          ids = minimum(raw, last)
          counts = bincount(ids, minlength=last + 1)
          [counts, histogram(scores, edges)]
        parts: [Our bin 0, Our bin 1, "`histogram`'s bin 0", "`histogram`'s bin 1"]
        captions:
          searchsorted(edges, scores, side="right"): How many edges are at or below each score.
          raw: A score of 1 has passed every edge, so its id is one too high.
          last: There is one bin fewer than there are edges, and ids start at 0.
          ids: Only the ids past the end change.
          counts: How many scores have each id. The total is kept.
          histogram(scores, edges): numpy's own counts, for comparison.
        examples:
          - name: Five scores
            values: {scores: scores}
          - name: All certain
            values: {scores: [1, 1, 1]}
            note: Without the cap, all three would be lost.
          - name: Nothing on an edge
            values: {scores: [0.1, 0.4, 0.6, 0.9]}
            note: Here the cap does nothing, so a test with only these scores would miss the bug.
      - |
        For the five scores, the cap turns the ids {= searchsorted(edges, scores, side="right") - 1 }
        into {= bin_ids(scores, edges) }. That gives the counts {= histogram(scores, edges) },
        just as `np.histogram` does, and all {= len(scores) } scores are accounted for.

  - id: validate-first
    title: Validate, then cap
    blocks:
      - |
        The cap cannot tell a rightful 1 from a mistake. A score of 1.1 also gets an id past the
        end, and the cap tucks it into the last bin just as neatly.
      - type: example
        id: silent-slip
        code: |
          import numpy as np

          edges = np.array([0, 0.5, 1])
          scores = np.array([0.2, 1.0, 1.1])

          raw = np.searchsorted(edges, scores, side="right") - 1
          ids = np.minimum(raw, len(edges) - 2)

          print("ours: ", np.bincount(ids))
          print("numpy:", np.histogram(scores, edges)[0])
        prints: |
          ours:  [1 2]
          numpy: [1 1]
      - |
        Run it, and the counts disagree again. Our code has kept the 1.1, and `np.histogram` has
        dropped it. Neither says a word.

        But 1.1 is not a probability. It is evidence of a bug further up: a percentage, perhaps, or
        a raw score in the wrong column. Clipping it or dropping it destroys the evidence. **Check
        the scores first, and refuse what is not a probability.** Only then is the cap safe, because
        the only score left past the end is exactly 1.
      - type: choice
        id: out-of-range
        title: A score of 1.1
        prompt: Your binning function is handed a score of 1.1. What should it do?
        options:
          - id: clip
            text: Treat it as 1 and put it in the last bin.
            feedback: |
              The table would look fine and rest on a value that is no probability. Whatever
              produced the 1.1 would go on producing them.
          - id: drop
            text: Leave it out, as `np.histogram` does.
            feedback: |
              The counts would no longer add up to the number of scores, and nobody would be told.
          - id: refuse
            text: Raise an error that says what is wrong.
          - id: extra-bin
            text: Give it a bin of its own, past the end.
            feedback: |
              Code that reads the ids expects one of the real bins. This only moves the surprise
              further from its cause.
        answer: refuse
        explanation: |
          Whoever sent the score can find out where it came from. Your function cannot.

  - id: exact-edges
    title: Edges that mean what they say
    blocks:
      - |
        The rule is exact, down to the last bit. The floats just below, at and just above 0.5 get
        the ids {= bin_ids(near_half, edges) :list}. It does not need equal widths: the edges 0, 0.1,
        0.7 and 1 agree with `np.histogram` as well. An empty array gives an empty result.

        That exactness has a sting. Your edges must really be the decimals that their labels show.
      - type: example
        id: two-kinds-of-tenths
        code: |
          import numpy as np

          scores = np.array([0.3, 0.6, 0.7])

          for edges in (np.linspace(0, 1, 11), np.arange(11) / 10):
              ids = np.searchsorted(edges, scores, side="right") - 1
              print(ids, "with the fourth edge at", edges[3])
        prints: |
          [2 5 6] with the fourth edge at 0.30000000000000004
          [3 6 7] with the fourth edge at 0.3
      - |
        `np.linspace` multiplies a rounded step, and three of its edges come out a hair too high. So
        the scores {= tenths :list} each land one bin low. Dividing whole numbers rounds only once,
        and gives the very floats that you get by typing those decimals. Write
        `np.arange(n + 1) / n`.
      - type: number
        id: last-count
        title: Counting the last bin
        prompt: |
          The edges are {= quarters :list}. The scores are {= batch :list}. How many scores are in
          the last bin?
        answer: histogram(batch, quarters)[-1]
        slips:
          - answer: sum((batch >= 0.75) & (batch < 1))
            feedback: You have left out the scores of exactly 1. The last bin holds its upper edge too.
          - answer: sum(batch > 0.75)
            feedback: You have left out 0.75. Every bin holds its lower edge.
          - answer: sum((batch > 0.75) & (batch < 1))
            feedback: You have left out both edges. The last bin is the one bin that holds both.
        feedback: The last bin runs from 0.75 to 1. Go through the scores, and mind both ends.
        explanation: |
          It holds {= batch[batch >= 0.75] :list}: its lower edge, as every bin does, and its upper
          edge, as only the last does.
      - type: callout
        title: What this does not cover
        text: |
          These edges span the whole range from 0 to 1, and we count plain scores, with no weights
          or densities. And agreeing on the bins says nothing about whether the model is any good.
          It only makes sure that you are measuring what you think you are.

  - id: challenge-ids
    title: "Challenge: give every score its bin"
    blocks:
      - type: prose
        text: |
          Now put the pieces in order: check the input, find each bin, and bring 1.0 home. Other code
          will trust the ids that this function returns, so it must refuse what it cannot place.
      - type: challenge
        id: challenge-ids
        title: Give every score its bin
        prompt: |
          Complete `probability_bins(scores, edges)`. Both arguments are numpy arrays. Return the id of
          each score's bin, counted from 0, by the rule of `np.histogram`. No scores give no ids.

          Raise `ValueError` unless:

          - the scores are one-dimensional, finite, and from 0 to 1;
          - the edges are one-dimensional and finite, there are at least two, and they rise strictly
            from exactly 0 to exactly 1.
        function: probability_bins
        starter: |
          import numpy as np


          def probability_bins(scores, edges):
              # First refuse bad scores and bad edges: raise ValueError("...")

              # Then find each score's bin.
              ids = ...
              return ids
        solution: |
          import numpy as np


          def probability_bins(scores, edges):
              # Any comparison with NaN is False, so these checks refuse NaN too.
              if scores.ndim != 1 or not np.all((scores >= 0) & (scores <= 1)):
                  raise ValueError("Scores must be a flat array of numbers from 0 to 1.")
              if edges.ndim != 1 or len(edges) < 2:
                  raise ValueError("Edges must be a flat array of at least two numbers.")
              if edges[0] != 0 or edges[-1] != 1:
                  raise ValueError("Edges must start at 0 and end at 1.")
              if not np.all(np.diff(edges) > 0):
                  raise ValueError("Each edge must be above the one before.")

              ids = np.searchsorted(edges, scores, side="right") - 1
              return np.minimum(ids, len(edges) - 2)
        cases:
          - name: Five scores, two bins
            given: |
              scores = [0, 0.25, 0.5, 0.75, 1]
              edges = [0, 0.5, 1]
          - name: Uneven edges
            given: |
              scores = [0.05, 0.1, 0.69, 0.7, 0.3]
              edges = [0, 0.1, 0.7, 1]
          - name: A score above 1
            raises: ValueError
            given: |
              scores = [0.2, 1.1]
              edges = [0, 0.5, 1]
          - name: Just below, at and just above an edge
            hidden: true
            given: |
              scores = [np.nextafter(0.5, 0), 0.5, np.nextafter(0.5, 1)]
              edges = [0, 0.5, 1]
          - name: Just below, at and just above every edge
            hidden: true
            given: |
              edges = np.array([0, 0.1, 1 / 3, 0.7, 1])
              scores = np.unique([np.nextafter(edges, 0), edges, np.nextafter(edges, 1)])
          - name: Very narrow bins
            hidden: true
            given: |
              edges = [0, 1e-20, 0.5, np.nextafter(0.5, 1), 0.999999999, np.nextafter(1, 0), 1]
              scores = edges
          - name: Three hundred bins
            hidden: true
            given: scores = [0.999, 0.5, 0.001, 0.5]; edges = np.arange(301) / 300
          - name: Only zeros
            hidden: true
            given: scores = [0.0, 0.0]; edges = [0, 0.5, 1]
          - name: No scores
            hidden: true
            given: scores = []; edges = [0, 0.5, 1]
          - name: A single bin
            hidden: true
            given: scores = [0, 0.4, 1]; edges = [0.0, 1.0]
          - name: A score below 0
            hidden: true
            raises: ValueError
            given: scores = [-0.1, 0.2]; edges = [0, 0.5, 1]
          - name: A score that is NaN
            hidden: true
            raises: ValueError
            given: scores = [0.2, np.nan]; edges = [0, 0.5, 1]
          - name: An infinite score
            hidden: true
            raises: ValueError
            given: scores = [np.inf]; edges = [0, 0.5, 1]
          - name: Scores in two dimensions
            hidden: true
            raises: ValueError
            given: scores = [[0.2, 0.4], [0.6, 0.8]]; edges = [0, 0.5, 1]
          - name: A repeated edge
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [0, 0.5, 0.5, 1]
          - name: A falling edge
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [0, 0.7, 0.3, 1]
          - name: An edge that is NaN
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [0, np.nan, 1]
          - name: Edges that start above 0
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [0.1, 0.5, 1]
          - name: Edges that stop short of 1
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [0, 0.5, 0.9]
          - name: Edges that run past 1
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [0, 0.5, 1.5]
          - name: No edges
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = []
          - name: Edges in two dimensions
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [[0.0], [1.0]]
          - name: A score just above 1
            hidden: true
            raises: ValueError
            given: scores = [0.2, np.nextafter(1, 2), 0.7]; edges = [0, 0.5, 1]
          - name: A score just below 0
            hidden: true
            raises: ValueError
            given: scores = [0.2, -1e-300]; edges = [0, 0.5, 1]
          - name: A score that is not in an array
            hidden: true
            raises: ValueError
            given: scores = np.array(0.2); edges = [0, 0.5, 1]
          - name: Scores in a column
            hidden: true
            raises: ValueError
            given: scores = [[0.2], [0.6]]; edges = [0, 0.5, 1]
          - name: An edge that is not in an array
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = np.array(0.5)
          - name: Edges that start just above 0
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [1e-300, 0.5, 1]
          - name: Edges that start just below 0
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [-1e-300, 0.5, 1]
          - name: Edges that stop just short of 1
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [0, 0.5, np.nextafter(1, 0)]
          - name: Edges that run just past 1
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [0, 0.5, np.nextafter(1, 2)]
          - name: An edge that falls very slightly
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [0, 0.5, np.nextafter(0.5, 0), 1]
          - name: A repeated first edge
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [0, 0, 0.5, 1]
          - name: A repeated last edge
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [0, 0.5, 1, 1]
          - name: Edges from 1 down to 0
            hidden: true
            raises: ValueError
            given: scores = [0.2]; edges = [1, 0.5, 0]
          - name: No scores, and bad edges
            hidden: true
            raises: ValueError
            given: scores = []; edges = [0, 0.5, 0.9]
          - name: Random scores and edges
            given: |
              edges = np.array([0, *np.sort(rng.random(rng.integers(1, 5))), 1])
              beside = [*np.nextafter(edges, 0), *edges, *np.nextafter(edges, 1)]
              scores = rng.choice([*beside, *rng.random(15)], rng.integers(1, 11))
        hints:
          - |
            Get the ids right first. `np.searchsorted(edges, scores, side="right") - 1` does nearly all
            of it. Three edges make two bins, so the last id is `len(edges) - 2`: cap the ids there.
          - |
            Put the checks above that, one `if` for each rule. Check `ndim` and `len(edges)` before you
            look at `edges[0]`, or an empty array will raise the wrong kind of error.
          - |
            Any comparison with NaN is `False`, so ask whether everything is *good*, not whether anything
            is bad: `np.all((scores >= 0) & (scores <= 1))` for the scores, and
            `np.all(np.diff(edges) > 0)` for the edges.
        mistakes:
          - name: 1.0 not capped
            change: np.minimum(ids, len(edges) - 2)
            to: ids
            message: |
              A score of exactly 1 has been given an id one past the end, and there is no such bin. The
              last bin holds its upper edge too, so cap the ids at the last bin.
          - name: Wrong side of an edge
            change: np.searchsorted(edges, scores, side="right") - 1
            to: np.maximum(np.searchsorted(edges, scores, side="left") - 1, 0)
            message: |
              A score that sits exactly on an edge has gone into the bin below it. `np.histogram` puts it
              in the bin **above**: each bin holds its lower edge.
          - name: Searched from the left
            change: side="right"
            to: side="left"
            message: |
              A score on an edge has gone one bin too low, and a score of 0 has got the id -1.
              `np.searchsorted` does that unless you ask for `side="right"`.
          - name: Scores out of range accepted
            change: not np.all((scores >= 0) & (scores <= 1))
            to: np.any(np.isnan(scores) | (scores < 0))
            message: |
              A score above 1 has slipped into the last bin without a sound. It is not a probability, and
              it points to a bug further up. Check the range **before** you cap the ids, and refuse it.
          - name: NaN score accepted
            change: not np.all((scores >= 0) & (scores <= 1))
            to: np.any((scores < 0) | (scores > 1))
            message: |
              NaN has got past your range check, because it is neither below 0 nor above 1: any
              comparison with NaN is `False`. Ask whether every score is inside the range, or use
              `np.isfinite`.
          - name: Repeated edge accepted
            change: np.diff(edges) > 0
            to: np.diff(edges) >= 0
            message: |
              Two equal edges make a bin with no width. The edges must rise **strictly**, each one above
              the one before.
          - name: NaN edge accepted
            change: not np.all(np.diff(edges) > 0)
            to: np.any(np.diff(edges) <= 0)
            message: |
              An edge that is NaN has got through, because any comparison with NaN is `False`. Ask
              whether every step between edges is above 0, or use `np.isfinite`.
