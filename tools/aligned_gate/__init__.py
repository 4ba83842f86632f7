"""Hold that a kernel which takes only whole tiles is still judged on every rule."""
