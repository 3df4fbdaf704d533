# The settings of the snapshot's runs. README.md has the commands.
scale: quick
rewriter: # model-written rewrites of 3,000 sentences of SST-2
  backend: file
  model: null
  path: null
  sha256: 7d8e9019ff3e96057a865f83719bc677df51f5d6dd03af54169f06989237b1b7
shortcut: {grid: {datasets: [sst2], sizes: [distilled], n_train: [1024]}}

data_digests: # the SHA-256 of the local copies that the models were trained on
  sst2:
    train: 816d88393d56af8700f3b297cbcadb5aae03c028925888a134cf313e1760a9d2
    validation: e3e0733571acd82609fa0a83840bf8a8990e3afdeeb844f974f5d11551b0d057
    test: 430207fa42853504fc5530aeaa1e17e97496cb842d83d67528bbfa6e4df8168f
  sst5:
    train: f6f9c94b34f4a48c25ecb79b2a597ef42aee41c5d17fef427bce63e9f63741a8
    validation: 0c1fd5b38013064eb5a2b453fcded5257f149b0df1a79fab72af9121e7c78f31
    test: 8d2442fa733b1e0b4fecfd6361ff6d518e66ae3af06c05acf1db8eb75a219c7c
  emotion:
    train: 1603a2f75c0ce92ea8c73b60e7561183ff6852c4e7a747d57d2418d0e15037a0
    validation: 25aa46b7e9096283d869a1ddf4edf811fbfb87186544192843af555c38ecaeff
    test: b9a076c28e22c571e42b0d23e32cf00314ab69e62c4bd8f344e3a9f68e622639
  rotten_tomatoes:
    train: 8ec07539a0763554598458ad38935f48d98528573e3eeed8012daf24de87f5e5
    validation: 4b09e938cd17871c4436ea7875fae821f7e5a925196f6edb175f1033d24cb9c7
    test: 5e5ab6d16f571c4471ca5d7487cbcda9e519ea341e55cecc0ebec51a15f56fee
  hate_speech:
    train: c93e1376d9230383be3717e7c0b400860bfec002fd8a45dc24bd6fa4852442b4
  ag_news:
    train: 2064456e6d46470be6fecc25d13162b65fbb79e97390b6b31ef80c561f77e1c8
    test: ebfe5a6c66a05c5093699abc8cbcf954522d2a8422d54c9a252b8393a49efff5
  twitter_financial:
    train: 2fb3d12faaaeb922bf7a02c52a4c74c814f998b6ff16a2eb8cff680aba2d969d
    validation: 97d9e76149def449163d727b38a2e6aaa00bce56458517c295bd83462623f02d
  multiclass_sentiment:
    train: 1f6113f1032f4aaebfa8663a021881fbde2fe13f8d8796005ca3d8390c245569
    validation: 7e55c43013e59100947b5e5e11bdc41f641f250b773c3ff762379912c59d1853
    test: 8497f905df7395366082c3237bfb06129e8e061822e1ca1f97454153e3346938
  imdb:
    train: 56b977f01e67495811a277d15a28a3ee350163e6ecf9b128454fdd7c84a52680
    test: c20bf26319192d2e69ca895380bef1a5802571422b2bdf65249053d0255e7db4
  hatexplain:
    train: 36945d7ef9cfe9b8529e1c72735d3154cb993e0fe352389abc9ca5a51eca77ae
    validation: 80cd0f8653e383d55b8f86a6ece05337fbf25da06e73a1cc915254c43ebfcab2
    test: a4e8600120cc71d6b3559c7c27c2b3cd764c7438fa32355d2c29dfbed658040b
