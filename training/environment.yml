channels: [conda-forge]
dependencies:
  - python=3.12
  - numpy=2.5
  - pytorch-cpu=2.13
  - safetensors=0.8
  - scipy=1.18
  - sentencepiece=0.2
  - transformers=5.17
