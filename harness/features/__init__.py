"""From packed images to what a method reads: pixels, frozen features and captions."""
