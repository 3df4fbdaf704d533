# conda env create --file envs/environment.yaml
name: genvsdisc
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint requirements.txt
      - --editable ..
