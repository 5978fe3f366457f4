# The registry, the datasets and the profiles. docs/configuration.md describes every key.

methods:
  npr:
    class: methods.npr.NPR
    title: NPR
    citation: Tan et al., CVPR 2024, arXiv 2312.10461
    fidelity: checked port
    preset: cnn
    notes: [The checkpoint is the best on validation and not the last.]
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
    notes: ["Validation and test images are resized as in training, and are not augmented."]
    profiles:
      demo: {lr: 1.0e-2, patience: 50}
      cifake: {lr: 1.0e-1, patience: 50}
      paper: {patience: 100}

  effort:
    class: methods.effort.Effort
    title: Effort
    citation: Yan et al., ICML 2025, arXiv 2411.15633
    fidelity: checked port
    preset: adapted-clip
    profiles:
      demo: {fit: resize, lr: 3.0e-3}
      cifake: {fit: resize, lr: 3.0e-3}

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
    preset: adapted-clip
    profiles:
      demo: {captioner: clip-vocabulary, lr: 1.0e-3, bank_size: 64}
      cifake: {captioner: clip-vocabulary, lr: 3.0e-4, bank_size: 128, steps: 352}

  pure-no-gmm: {extends: pure, title: PURE without the mixture, settings: {mixture: false}}
  pure-no-csg: {extends: pure, title: PURE without CSG, settings: {csg: false}}
  pure-no-clip:
    extends: pure
    title: PURE without CLIP
    settings: {encoder: cnn}
    profiles:
      demo: {cnn: &resnet18 "hf-hub:timm/resnet18.a1_in1k@491b427b45c94c7fb0e78b5474cc919aff584bbf"}
      cifake: {cnn: *resnet18}
  pure-short-captions:
    extends: pure
    title: PURE with short captions
    settings: {captioner: category}
  pure-short-captions-no-csg:
    extends: pure-short-captions
    title: PURE with short captions and without CSG
    settings: {csg: false}
  pure-k2: {extends: pure, title: PURE with K = 2, settings: {k: 2}}
  pure-k4: {extends: pure, title: PURE with K = 4, settings: {k: 4}}
  pure-k5: {extends: pure, title: PURE with K = 5, settings: {k: 5}}
  pure-k6: {extends: pure, title: PURE with K = 6, settings: {k: 6}}

  dicome-single-view: {extends: dicome, title: DiCoME with one view, settings: {second_view: none}}
  dicome-twin-view: {extends: dicome, title: DiCoME with twin views, settings: {second_view: semantic}}
  dicome-raw-residual: {extends: dicome, title: DiCoME on the raw residual, settings: {second_view: residual}}
  dicome-ce-mean: {extends: dicome, title: DiCoME with mean logits, settings: {fusion: mean-logits}}
  dicome-edl-mean: {extends: dicome, title: DiCoME with mean evidence, settings: {fusion: mean-evidence}}
  dicome-no-align: {extends: dicome, title: DiCoME without alignment loss, settings: {align_weight: 0}}
  dicome-no-kl: {extends: dicome, title: DiCoME without the VAE's KL, settings: {beta: 0}}

datasets:
  demo:
    reader: harness.datasets.demo.Demo
    credit: crops of the photographs that scikit-image and scikit-learn ship.
  cifake:
    reader: harness.datasets.cifake.Cifake
    credit: CIFAKE (Bird and Lotfi, 2024), whose real images are CIFAR-10 (Krizhevsky, 2009).

profiles:
  demo:
    caption: >-
      DEMO DATA and toy models (CLIP ViT-B/32 at 64 px, last two blocks): these numbers show that
      the pipeline works, and say nothing about the detectors.
    ablation_seeds: 2
    protocols:
      demo:
        dataset: demo
        fake_side: [cat, flower, tissue]
        real_side: [coffee, motorcycle, temple]
        strength: 0.95
        train: 320
        val: 80
        test: 240
        runs: [detector, ablation]
    presets:
      frozen-clip:
        backbone: &vit-b-32 hf-hub:timm/vit_base_patch32_clip_224.openai@a6f597a30f7b82c51704746581f9a4e41421e878
        resolution: 64
        views: 2
        steps: 200
      adapted-clip: {backbone: *vit-b-32, resolution: 64, adapt_blocks: 2, views: 2, batch_size: 32, steps: 60}
      cnn: {resolution: 32, steps: 100}

  cifake:
    caption: >-
      Scaled down for a CPU: CLIP ViT-B/32 at 96 px stands in for ViT-L/14 at 224 px, and CLIP's
      choice of words for BLIP's captions.
    protocols:
      cifake-ten:
        dataset: cifake
        fake_side: &fake-classes [automobile, cat, dog, horse, truck]
        real_side: &real-classes [airplane, bird, deer, frog, ship]
        strength: 0.95
        train: 1400
        val: 400
        test: 2000
      cifake-pets:
        dataset: cifake
        fake_side: [dog]
        real_side: [cat]
        strength: 1.0
        train: 1400
        val: 400
        test: 2000
        runs: []
    presets:
      frozen-clip: {backbone: *vit-b-32, resolution: 96, views: 4, steps: 3000}
      adapted-clip: {backbone: *vit-b-32, resolution: 96, batch_size: 32, steps: 176}
      cnn: {resolution: 32, steps: 1320}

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
    presets:
      frozen-clip: {steps: 30000}
