# The registry, the datasets and the profiles. docs/configuration.md describes every key.

methods:
  cnnspot:
    class: methods.cnnspot.CNNSpot
    title: CNNSpot
    citation: Wang et al., CVPR 2020, arXiv 1912.11035
    fidelity: checked port
    preset: pretrained-cnn
    notes: [&same-geometry "Validation and test images are resized as in training, and are not augmented."]
    profiles:
      cifake: {lr: 1.5e-4, steps: 660}

  srm:
    class: methods.srm.SRM
    title: SRM
    citation: Luo et al., CVPR 2021, arXiv 2103.12376
    fidelity: checked port
    preset: pretrained-cnn
    notes: [The authors' network with DeepfakeBench's recipe.]
    profiles:
      cifake: {lr: 1.5e-3}

  recce:
    class: methods.recce.RECCE
    title: RECCE
    citation: Cao et al., CVPR 2022
    fidelity: checked port
    preset: pretrained-cnn
    profiles:
      demo: {width: 32}
      cifake: {lr: 1.0e-3}

  lgrad:
    class: methods.lgrad.LGrad
    title: LGrad
    title_shows: [gradient_network]
    citation: Tan et al., CVPR 2023
    fidelity: checked port
    preset: pretrained-cnn
    notes: [&best-not-last The checkpoint is the best on validation and not the last.]
    profiles:
      demo: {gradient_network: &tiny-resnet "hf-hub:timm/test_resnet.r160_in1k@2dca19557ce90aff284d524f642b2f2bb454965a"}
      cifake: {gradient_network: *tiny-resnet, lr: 1.5e-3, steps: 660}

  ucf:
    class: methods.ucf.UCF
    title: UCF
    citation: Yan et al., ICCV 2023, arXiv 2304.13949
    fidelity: checked port
    preset: pretrained-cnn
    notes: [&one-generator "Where a dataset has one generator, its specific and common tasks are the same."]
    profiles:
      demo: {resolution: 64, width: 64, batch_size: 16, lr: 1.0e-3}
      cifake: {width: 256, lr: 5.0e-4}

  pfg:
    class: methods.pfg.PFG
    title: PFG
    citation: Lin et al., CVPR 2024, arXiv 2402.17229
    fidelity: checked port
    preset: pretrained-cnn
    notes: [Its groups are the content values., *one-generator]
    profiles:
      demo: {resolution: 64, width: 64, batch_size: 16, steps: 20, lr: 2.0e-2}
      cifake: {width: 256, lr: 2.0e-2}

  prodet:
    class: methods.prodet.ProDet
    title: ProDet
    citation: Cheng et al., NeurIPS 2024, arXiv 2408.17052
    fidelity: checked port
    preset: pretrained-cnn

  npr:
    class: methods.npr.NPR
    title: NPR
    citation: Tan et al., CVPR 2024, arXiv 2312.10461
    fidelity: checked port
    preset: cnn
    notes: [*best-not-last]
    profiles:
      demo: {fit: tile, lr: 1.0e-3}
      cifake: {fit: tile, lr: 5.0e-3}
      paper: {fit: tile}

  unifd:
    class: methods.unifd.UniFD
    title: UniFD
    citation: Ojha, Li and Lee, CVPR 2023, arXiv 2302.10174
    fidelity: checked port
    preset: frozen-clip
    notes: [*same-geometry]
    profiles:
      demo: {lr: 1.0e-2, patience: 50}
      cifake: {lr: 1.0e-1, patience: 50}
      paper: {patience: 100}

  rine:
    class: methods.rine.RINE
    title: RINE
    citation: Koutlis and Papadopoulos, ECCV 2024, arXiv 2402.19091
    fidelity: checked port
    preset: frozen-clip
    notes: [*best-not-last]
    profiles:
      demo: {fit: resize, width: 128, batch_size: 32, steps: 100}
      cifake: {fit: resize, lr: 3.0e-3, steps: 330}
      paper: {fit: resize, steps: 1125}

  d3:
    class: methods.d3.D3
    title: D3
    citation: Yang et al., CVPR 2025, arXiv 2404.04584
    fidelity: checked port
    preset: frozen-clip
    occlusion: true
    notes: [Each view of an image has one shuffle of its own.]
    profiles:
      demo: {lr: 1.0e-3, batch_size: 64, steps: 40}
      cifake: {lr: 3.0e-4, patience: 50, steps: 600}
      paper: {patience: 100}

  fatformer:
    class: methods.fatformer.FatFormer
    title: FatFormer
    citation: Liu et al., CVPR 2024, arXiv 2312.16649
    fidelity: adapted
    preset: adapted-clip
    occlusion: true
    notes: [The network follows the official code. That has no training; the recipe is second-hand.]
    profiles:
      demo: {adapt_blocks: 1, adapters: 1, context_length: 2, steps: 10, lr: 1.0e-4}
      cifake: {lr: 4.0e-4}

  effort:
    class: methods.effort.Effort
    title: Effort
    citation: Yan et al., ICML 2025, arXiv 2411.15633
    fidelity: checked port
    preset: adapted-clip
    profiles:
      demo: {fit: resize, lr: 3.0e-3}
      cifake: {fit: resize, lr: 3.0e-3}

  gend:
    class: methods.gend.GenD
    title: GenD
    citation: Yermakov et al., WACV 2026, arXiv 2508.06248
    fidelity: checked port
    preset: adapted-clip
    notes: [Selected on the protocol's validation images and not on other datasets.]
    profiles:
      demo: {lr: 3.0e-2, steps: 40}
      cifake: {lr: 1.0e-2}

  dicome:
    class: methods.dicome.DiCoME
    title: DiCoME
    citation: Kang et al., ICML 2026, arXiv 2606.01885
    fidelity: checked port
    preset: adapted-clip
    notes: [Selected by accuracy and not by video AUROC.]
    profiles:
      demo: {lr: 2.0e-3, steps: 150}
      cifake: {lr: 1.0e-3, steps: 352}

  pure:
    class: methods.pure.PURE
    title: PURE
    citation: Wu et al., IJCAI 2026
    fidelity: reconstruction
    occlusion: true
    preset: adapted-clip
    profiles:
      demo: {captioner: clip-vocabulary, lr: 1.0e-3, bank_size: 64}
      cifake: {captioner: clip-vocabulary, lr: 3.0e-4, bank_size: 128, steps: 352}

  flipguard:
    class: methods.flipguard.Flipguard
    title: flipguard
    citation: flipbench
    fidelity: original
    preset: frozen-clip
    settings: {views: 1, steps: 60}
    notes: ["Its design and settings come from a search on the development profile, which no published detector had."]

  probe:
    class: methods.probe.LinearProbe
    title: Linear probe
    citation: Alain and Bengio, 2016, arXiv 1610.01644
    fidelity: adapted
    role: rival
    preset: frozen-clip
    notes: [On CLIP's standardised embedding.]
    profiles:
      cifake: {lr: 1.0e-1, steps: 300}

  reweight:
    extends: probe
    role: rival
    title: Group reweighting
    settings: {robustness: reweight}
    profiles:
      cifake: {lr: 1.0e-3}

  groupdro:
    extends: probe
    role: rival
    title: GroupDRO
    citation: Sagawa et al., ICLR 2020, arXiv 1911.08731
    settings: {robustness: groupdro}
    profiles:
      cifake: {lr: 1.0e-2}

  dfr:
    extends: probe
    class: methods.dfr.DFR
    role: rival
    title: DFR
    citation: Kirichenko et al., ICLR 2023, arXiv 2204.02937
    notes: ["The backbone never saw the split, so the heads are fit on training images."]

  probe-traces:
    class: methods.trace_rivals.TraceProbe
    title: Linear probe, searched
    citation: Alain and Bengio, 2016, arXiv 1610.01644
    fidelity: adapted
    role: rival
    preset: frozen-clip
    settings: {views: 1, lr: 1.0e-2, weight_decay: 0.1}
    notes: ["On flipguard's features, with settings from a like search on the development profile."]
    profiles:
      cifake: {steps: 300}

  groupdro-traces:
    extends: probe-traces
    role: rival
    title: GroupDRO, searched
    citation: Sagawa et al., ICLR 2020, arXiv 1911.08731
    settings: {robustness: groupdro, lr: 1.0e-3, weight_decay: 1.0, spectrum_share: 0.3333}

  dfr-traces:
    extends: probe-traces
    class: methods.trace_rivals.TraceDFR
    role: rival
    title: DFR, searched
    citation: Kirichenko et al., ICLR 2023, arXiv 2204.02937
    settings: {lr: 1.0e-3, weight_decay: 0.0, depth: 1.0}

  control-content:
    class: harness.controls.ContentOnly
    role: control
    title: Content only
    citation: flipbench
    fidelity: adapted
    notes: ["It is given each test image's side and no pixels, so it must score 0 reversed."]

  control-shuffled:
    extends: probe
    role: control
    title: Shuffled labels
    citation: flipbench
    settings: {shuffle_labels: true}
    notes: ["It trains and selects on labels that say nothing, so it must stay near 50."]

  pure-no-gmm: {extends: pure, study: components, occlusion: true, title: PURE without the mixture, settings: {mixture: false}}
  pure-no-csg: {extends: pure, study: components, occlusion: true, title: PURE without CSG, settings: {csg: false}}
  pure-no-clip:
    extends: pure
    study: components
    occlusion: true
    title: PURE without CLIP
    settings: {encoder: cnn}
    profiles:
      demo: {cnn: *tiny-resnet}
      cifake: {cnn: &resnet18 "hf-hub:timm/resnet18.a1_in1k@491b427b45c94c7fb0e78b5474cc919aff584bbf"}
  pure-short-captions:
    extends: pure
    study: captions
    title: PURE with short captions
    settings: {captioner: category}
  pure-short-captions-no-csg:
    extends: pure-short-captions
    title: PURE with short captions and without CSG
    settings: {csg: false}
  pure-blind:
    extends: pure
    study: responsibilities
    title: PURE with blind responsibilities
    settings: {training_responsibilities: blind}
  pure-k2: {extends: pure, study: prototypes, title: PURE with K = 2, settings: {k: 2}}
  pure-k4: {extends: pure, study: prototypes, title: PURE with K = 4, settings: {k: 4}}
  pure-k5: {extends: pure, study: prototypes, title: PURE with K = 5, settings: {k: 5}}
  pure-k6: {extends: pure, study: prototypes, title: PURE with K = 6, settings: {k: 6}}

  dicome-single-view: {extends: dicome, study: views, title: DiCoME with one view, settings: {second_view: none}}
  dicome-twin-view: {extends: dicome, study: views, title: DiCoME with twin views, settings: {second_view: semantic}}
  dicome-raw-residual: {extends: dicome, study: views, title: DiCoME on the raw residual, settings: {second_view: residual}}
  dicome-ce-mean: {extends: dicome, study: fusion, title: DiCoME with mean logits, settings: {fusion: mean-logits}}
  dicome-edl-mean: {extends: dicome, study: fusion, title: DiCoME with mean evidence, settings: {fusion: mean-evidence}}
  dicome-no-align: {extends: dicome, study: losses, title: DiCoME without alignment loss, settings: {align_weight: 0}}
  dicome-no-kl: {extends: dicome, study: losses, title: DiCoME without the VAE's KL, settings: {beta: 0}}

  flipguard-no-guard: {extends: flipguard, study: parts, title: flipguard without the guard, settings: {guard: false}}
  flipguard-no-balance: {extends: flipguard, study: parts, title: flipguard without balancing, settings: {balance: false}}
  flipguard-head-only: {extends: flipguard-no-guard, title: flipguard without either, settings: {balance: false}}
  flipguard-no-spectrum: {extends: flipguard, study: parts, title: flipguard without the spectrum, settings: {spectrum_share: 0}}
  flipguard-no-blocks: {extends: flipguard, study: parts, title: flipguard without the blocks, settings: {spectrum_share: 1}}
  flipguard-all-blocks: {extends: flipguard, study: parts, title: flipguard with all blocks, settings: {depth: 1}}

datasets:
  demo:
    reader: harness.datasets.readers.demo.Demo
    credit: crops of the photographs that scikit-image and scikit-learn ship.
  cifake:
    reader: harness.datasets.readers.cifake.Cifake
    credit: CIFAKE (Bird and Lotfi, 2024), whose real images are CIFAR-10 (Krizhevsky, 2009).
    obtain: https://github.com/jordan-bird/CIFAKE-Real-and-AI-Generated-Synthetic-Images
  genimage-glide:
    reader: harness.datasets.readers.genimage.GenImage
    options: {generator: glide}
    part_of: genimage
    credit: GenImage (Zhu et al., 2023), whose real images are ImageNet (Deng et al., 2009).
    obtain: https://github.com/GenImage-Dataset/GenImage
  aiface-dfd: &aiface
    reader: harness.datasets.readers.aiface.AiFace
    options: {subset: dfd}
    part_of: aiface
    credit: AI-Face (Lin et al., 2025), from DFD (Google, 2019) and DFDC (Dolhansky et al., 2020).
    obtain: https://github.com/Purdue-M2/AI-Face-FairnessBench
  aiface-dfdc: {<<: *aiface, options: {subset: dfdc}}
  ffpp-c23: &deepfakebench
    reader: harness.datasets.readers.deepfakebench.DeepfakeBench
    options: {name: FaceForensics++}
    part_of: deepfakebench
    credit: FaceForensics++ (Rössler et al., 2019); faces cut as by DeepfakeBench (Yan et al., 2023).
    obtain: https://github.com/SCLBD/DeepfakeBench
  celeb-df-v2: {<<: *deepfakebench, options: {name: Celeb-DF-v2}, credit: "Celeb-DF (Li et al., 2020)."}
  dfd: {<<: *deepfakebench, options: {name: DeepFakeDetection}, credit: "DFD (Google, 2019)."}
  dfdc: {<<: *deepfakebench, options: {name: DFDC}, credit: "DFDC (Dolhansky et al., 2020)."}
  deeperforensics:
    <<: *deepfakebench
    options: {name: DeeperForensics-1.0}
    credit: DeeperForensics-1.0 (Jiang et al., 2020), with its source videos as the real class.
    obtain: https://github.com/EndlessSora/DeeperForensics-1.0
  wilddeepfake:
    reader: harness.datasets.readers.wilddeepfake.WildDeepfake
    credit: WildDeepfake (Zi et al., 2020).
    obtain: https://huggingface.co/datasets/xingjunm/WildDeepfake
  celeb-df-v3:
    <<: *deepfakebench
    options: {name: Celeb-DF-v3}
    credit: Celeb-DF++ (Li et al., 2025).
    obtain: https://github.com/OUC-VAS/Celeb-DF-PP
  uniface: &df40
    <<: *deepfakebench
    options: {name: uniface_ff}
    credit: DF40 (Yan et al., 2024), in its FaceForensics++ domain.
    obtain: https://github.com/YZY-stack/DF40
  blendface: {<<: *df40, options: {name: blendface_ff}}
  mobileswap: {<<: *df40, options: {name: mobileswap_ff}}
  e4s: {<<: *df40, options: {name: e4s_ff}}
  facedancer: {<<: *df40, options: {name: facedancer_ff}}
  fsgan: {<<: *df40, options: {name: fsgan_ff}}
  inswap: {<<: *df40, options: {name: inswap_ff}}
  simswap: {<<: *df40, options: {name: simswap_ff}}

profiles:
  demo:
    caption: >-
      DEMO DATA and toy models (the last two blocks of CLIP ViT-B/32 at 64 px, and a tiny ResNet):
      these numbers show that the pipeline works, and say nothing about the detectors.
    ablation_seeds: 2
    protocols:
      demo: &demo
        dataset: demo
        fake_side: &fake-photos [cat, flower, tissue]
        real_side: &real-photos [coffee, motorcycle, temple]
        strength: 0.95
        train: 320
        val: 80
        test: 240
        runs: [detector, rival, external, control, ablation]
      demo-50: &demo-variation {<<: *demo, varies: demo, runs: [frozen-clip], seeds: 2, strength: 0.5}
      demo-80: {<<: *demo-variation, strength: 0.8}
      demo-90: {<<: *demo-variation, strength: 0.9}
      demo-100: {<<: *demo-variation, strength: 1.0}
      demo-mirrored: {<<: *demo-variation, strength: 0.95, fake_side: *real-photos, real_side: *fake-photos}
      demo-redrawn: {<<: *demo-variation, strength: 0.95, split_seed: 1}
    presets:
      frozen-clip:
        backbone: &vit-b-32 hf-hub:timm/vit_base_patch32_clip_224.openai@a6f597a30f7b82c51704746581f9a4e41421e878
        resolution: 64
        views: 2
        steps: 200
      adapted-clip: {backbone: *vit-b-32, resolution: 64, adapt_blocks: 2, views: 2, batch_size: 32, steps: 60}
      cnn: {resolution: 32, steps: 60}
      pretrained-cnn: {cnn: *tiny-resnet, resolution: 32, batch_size: 32, steps: 60, lr: 2.0e-3}

  cifake:
    caption: >-
      Scaled down for a CPU: CLIP ViT-B/32 at 96 px stands in for ViT-L/14 at 224 px, ResNet-18 at
      64 px for the large CNNs, a tiny ResNet for LGrad's StyleGAN, and CLIP's choice of words for BLIP's captions.
    protocols:
      cifake-ten: &ten
        dataset: cifake
        fake_side: &fake-classes [automobile, cat, dog, horse, truck]
        real_side: &real-classes [airplane, bird, deer, frog, ship]
        strength: 0.95
        train: 1400
        val: 400
        test: 2000
        runs: [detector, rival, external, control, ablation]
      cifake-pets:
        dataset: cifake
        fake_side: [dog]
        real_side: [cat]
        strength: 1.0
        train: 1400
        val: 400
        test: 2000
        runs: [
          detector, rival, external, control, pure-blind, flipguard-no-guard, flipguard-no-spectrum,
          flipguard-no-blocks, flipguard-all-blocks]
      cifake-unbiased:
        dataset: cifake
        fake_side: *fake-classes
        real_side: *real-classes
        strength: 0.5
        train: 1400
        val: 400
        test: 2000
        seeds: 1
        runs: []
      cifake-ten-50: &variation {<<: *ten, varies: cifake-ten, runs: [unifd, d3, flipguard, rival], strength: 0.5}
      cifake-ten-80: {<<: *variation, strength: 0.8}
      cifake-ten-90: {<<: *variation, strength: 0.9}
      cifake-ten-100: {<<: *variation, strength: 1.0}
      cifake-ten-mirrored: {<<: *variation, strength: 0.95, fake_side: *real-classes, real_side: *fake-classes}
      cifake-ten-redrawn-1: {<<: *variation, strength: 0.95, split_seed: 1}
      cifake-ten-redrawn-2: {<<: *variation, strength: 0.95, split_seed: 2}
    presets:
      frozen-clip: {backbone: *vit-b-32, resolution: 96, views: 4, steps: 3000}
      adapted-clip: {backbone: *vit-b-32, resolution: 96, batch_size: 32, steps: 176}
      cnn: {resolution: 32, steps: 1320}
      pretrained-cnn: {cnn: *resnet18, resolution: 64, batch_size: 32, steps: 352}

  development:
    caption: >-
      DEVELOPMENT protocols, whose reversed results chose these rows' settings. They share no image with
      any other split. CLIP ViT-B/32 at 96 px stands in for ViT-L/14 at 224 px.
    settings_from: cifake
    protocols:
      machines-fake: &development
        dataset: cifake
        fake_side: &machines [airplane, automobile, horse, ship, truck]
        real_side: &animals [bird, cat, deer, dog, frog]
        strength: 0.95
        train: 1400
        val: 400
        test: 1000
        test_from: train
        avoids: [
          cifake-ten, cifake-pets, cifake-unbiased, cifake-ten-full, cifake-ten-50, cifake-ten-80, cifake-ten-90,
          cifake-ten-100, cifake-ten-mirrored, cifake-ten-redrawn-1, cifake-ten-redrawn-2]
        runs: [flipguard, probe-traces, groupdro-traces, dfr-traces]
      machines-real: {<<: *development, fake_side: *animals, real_side: *machines}
      mixed-fake:
        <<: *development
        fake_side: &mixed [airplane, bird, cat, dog, truck]
        real_side: &unmixed [automobile, deer, frog, horse, ship]
        split_seed: 1
      mixed-real: {<<: *development, fake_side: *unmixed, real_side: *mixed, split_seed: 1}
      deer-horse: &pair {<<: *development, fake_side: [deer], real_side: [horse], strength: 1.0}
      horse-deer: {<<: *pair, fake_side: [horse], real_side: [deer]}
      airplane-ship: {<<: *pair, fake_side: [airplane], real_side: [ship]}
      ship-airplane: {<<: *pair, fake_side: [ship], real_side: [airplane]}

  paper:
    caption: Each paper's own backbone and recipe.
    protocols:
      cifake-ten-full:
        dataset: cifake
        fake_side: *fake-classes
        real_side: *real-classes
        strength: 0.95
        train: 7000
        val: 1000
        test: 2000
      glide-29:
        dataset: genimage-glide
        fake_side: [  # Animals: goldfish, ostrich, bald eagle, tree frog, macaw, and so on.
          n01443537, n01518878, n01614925, n01644373, n01818515, n02007558, n02099601, n02123045,
          n02129165, n02132136, n02279972, n02391049, n02437616, n02504458, n02510455]
        real_side: [  # Things and places: airliner, balloon, church, container ship, and so on.
          n02690373, n02782093, n03028079, n03095699, n03345487, n03769881, n04146614, n04285008,
          n04310018, n04398044, n04536866, n07697313, n07745940, n09472597]
        test_from: train
        strength: 0.95
        train: 3200
        val: 400
        test: 2000
      dfd-tone: &by-skin-tone
        dataset: aiface-dfd
        fake_side: [1, 2, 3, 4, 5]
        real_side: [6, 7, 8, 9, 10]
        even: false
        strength: 0.95
        train: 2000
        val: 300
        test: 800
      dfdc-tone: {<<: *by-skin-tone, dataset: aiface-dfdc}
      ffpp-transfer:
        dataset: ffpp-c23
        frames: 32
        tests:
          Cross-dataset: [celeb-df-v2, dfd, dfdc, deeperforensics, wilddeepfake, celeb-df-v3]
          Cross-manipulation: [uniface, blendface, mobileswap, e4s, facedancer, fsgan, inswap, simswap]
        runs: [detector, external]
    presets:
      frozen-clip: {steps: 30000}
