id: pipe_flow
field: fluids
setting: A liquid is pushed through a narrow pipe.
inputs:
  pressure: {range: [1, 10], unit: kPa, meaning: drop along the pipe}
  radius: {range: [1, 2], beyond: [2, 2.6], unit: mm, meaning: of the pipe}
  length: {range: [1, 4], unit: m, meaning: of the pipe}
outputs:
  flow:
    unit: mL/s
    meaning: through the pipe
    law: k*pressure*radius**4/length
    variants:
      - k*pressure*radius**p/length
      - k*pressure**q*radius**4/length
constants:
  k: {range: [0.024, 7.5], log: true}
  p: {range: [2.6, 3.8]}
  q: {range: [0.55, 0.88]}
