import { unpack } from './similarity.js';

export const trainedFor = 'Xenova/all-MiniLM-L6-v2';

/** A folder can have any name, so the model is known by the vector that it gives for this text. */
export const fingerprintText = 'A second signature makes the payment valid.';
export const fingerprint = unpack(
  'zi8Vx9bbBuQ41UUyLQcH1/osNCYH1cb0OgDvWCXfORvt8wLzLf7s5SG46svPNxNJ4hEr3KMa4/UMA9zWMQS6IlAI+JGxCEvE/9vr9eQB9uDC1SDaKu+75xgXSCIrwgf0GBgmD/EW/wV2+OzFQeDoLlgrwn/ITSeQDgnFobm9EgDiPAPGFQDxMMUKA5lQQt0yyhkxZiXnRhrp5RcDIvcc/jElBS4m2xTjORvb/eAeEfwyNuUL7v/M2xsBzsf70RErxhvi5i0a9QpD9/3EDxdwFKMAEU9NQBC60eQF7PwIbAD32c9fvebt3QMvTgIfDiWZ/w89CzXgEDD+HNW8wFQSLd38GsnkBvsyGxlKKfvIXAfk4SbaCzfMZj4dTwIYEBj7NeAQ/h8T7t0FGigF/9XV3qzkDzcNrOW13wsWShYOmwDE4fHXA+wnxerbE/rNvPPX66uEC7kOz97BBVZ9CfLtKy/s4v4X9yHwB+u+DwYn0uni/RrgPh7iv/wnSPhRB3zK',
);
