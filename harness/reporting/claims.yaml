# What the papers claim, by the method's name in the registry.
#
# A claim is that each of `higher` is above each of `lower`, or with `one_suffices`, that one is.
# A term is a number, or "METHOD [TEST METRIC]" as in the leaderboard; the default is reversed accuracy.
# `about` names the training datasets. All must have run, unless the claim is made of `each`.
# With `tests` it is about a transfer to those sets, and the default is their mean video AUROC.

pure:
  scale: >-
    The paper has ViT-L/14 at 224 px, BLIP's captions, 10,000 CIFAKE images and splits that are not
    public; ours is a reconstruction from its text.
  claims:
    - text: On CIFAKE, it beats all ten baselines.
      published: first of eleven
      about: [cifake]
      higher: [pure]
      lower: [srm, lgrad, npr, unifd, rine, fatformer, ucf, effort, pfg, d3]
    - &over-fatformer
      text: On CIFAKE, it leads FatFormer.
      published: by 2.6 points
      about: [cifake]
      higher: [pure]
      lower: [fatformer]
    - <<: *over-fatformer
      text: On GenImage's GLIDE, it leads FatFormer.
      published: by 2.0 points
      about: [genimage-glide]
    - &over-d3
      text: On DFD, it leads D3.
      published: by 2.0 points
      about: [aiface-dfd]
      higher: [pure]
      lower: [d3]
    - {<<: *over-d3, text: "On DFDC, it leads D3.", published: by 3.4 points, about: [aiface-dfdc]}
    - <<: *over-fatformer
      text: Over the four datasets, it leads FatFormer.
      published: by 3.55 points
      about: &all-four [cifake, genimage-glide, aiface-dfd, aiface-dfdc]
    - text: Its mean accuracy over the four datasets (our mark is two points less).
      published: "94.53"
      about: *all-four
      higher: [pure]
      lower: [0.9253]
    - text: Its mean F1 over the four datasets (likewise).
      published: "94.7"
      about: *all-four
      higher: [pure reversed f1]
      lower: [0.927]
    - &effort-falls
      text: On CIFAKE, Effort falls from validation to the reversed test.
      published: from 97-99 to 87
      about: [cifake]
      higher: [effort val accuracy]
      lower: [effort reversed accuracy]
    - <<: *effort-falls
      text: On GenImage's GLIDE, Effort falls likewise.
      published: from 97-99 to 65
      about: [genimage-glide]
    - &ablation
      text: Removing the mixture hurts.
      published: on each dataset; plotted only
      about: *all-four
      each: true
      higher: [pure]
      lower: [pure-no-gmm]
    - {<<: *ablation, text: Removing CSG hurts., lower: [pure-no-csg]}
    - <<: *ablation
      text: Removing CLIP hurts most.
      higher: [pure, pure-no-gmm, pure-no-csg]
      lower: [pure-no-clip]
    - <<: *ablation
      text: Short captions hurt.
      published: on each dataset; DFDC F1 from 90.81 to 83.98
      higher: [pure reversed f1]
      lower: [pure-short-captions reversed f1]
    - text: With short captions, CSG hurts on CIFAKE and DFDC.
      published: DFDC F1 83.98 with it, 88.75 without
      about: [cifake, aiface-dfdc]
      each: true
      higher: [pure-short-captions-no-csg reversed f1]
      lower: [pure-short-captions reversed f1]
    - text: With short captions, CSG helps on GenImage and DFD.
      published: DFD F1 93.70 with it, 92.43 without
      about: [genimage-glide, aiface-dfd]
      each: true
      higher: [pure-short-captions reversed f1]
      lower: [pure-short-captions-no-csg reversed f1]
    - <<: *ablation
      text: Of K = 2 to 6, the best is 3 or 5.
      higher: [pure, pure-k5]
      one_suffices: true
      lower: [pure-k2, pure-k4, pure-k6]
    - <<: *ablation
      text: Its occlusion maps dwell less on the subject than D3's and FatFormer's (for us, on the centre; one seed).
      published: pictures only
      higher: [d3 occlusion centre_share, fatformer occlusion centre_share]
      lower: [pure occlusion centre_share]
    - <<: *ablation
      text: Theorem 1 bounds its gap in error (with eps from the same scores, this cannot be refuted).
      published: a proof
      higher: [pure reversed error_bound]
      lower: [pure reversed error_gap]
    - <<: *ablation
      text: The mixture lowers the theorem's eps.
      published: an argument
      higher: [pure-no-gmm balanced eps]
      lower: [pure balanced eps]

dicome:
  scale: The paper has ViT-L/14 at 224 px, trained for 20 epochs on FaceForensics++, and tests on faces only.
  claims:
    - &leads
      text: Over six other datasets, it beats the baselines (those that we have).
      published: video AUC 93.9; GenD 92.3, Effort 90.7
      about: [ffpp-c23]
      tests: [celeb-df-v2, dfd, dfdc, deeperforensics, wilddeepfake, celeb-df-v3]
      higher: [dicome]
      lower: [gend, effort, prodet, ucf, recce, srm]
    - <<: *leads
      text: Over eight other manipulations, it beats them too.
      published: 97.6; GenD 95.8, Effort 94.0
      tests: [uniface, blendface, mobileswap, e4s, facedancer, fsgan, inswap, simswap]
    - &variant
      text: Its two views beat one.
      published: 93.8 against 90.5
      about: [ffpp-c23]
      tests: [celeb-df-v2, dfdc, mobileswap]
      higher: [dicome]
      lower: [dicome-single-view]
    - {<<: *variant, text: They beat twin views., published: 93.8 against 91.7, lower: [dicome-twin-view]}
    - <<: *variant
      text: The orthogonal residual beats the raw one.
      published: 93.8 against 92.2
      lower: [dicome-raw-residual]
    - <<: *variant
      text: Dempster-Shafer fusion beats cross-entropy on mean logits.
      published: 93.8 against 92.4
      lower: [dicome-ce-mean]
    - {<<: *variant, text: It beats mean evidence., published: 93.8 against 92.7, lower: [dicome-edl-mean]}
    - <<: *variant
      text: Removing the alignment loss hurts more than removing the KL term.
      published: no figure
      higher: [dicome-no-kl]
      lower: [dicome-no-align]
    - <<: *variant
      text: Rejecting the most uncertain tenth raises precision.
      published: on DFD; plotted only
      tests: [dfd]
      higher: [dicome reversed precision_at_90]
      lower: [dicome reversed precision]
