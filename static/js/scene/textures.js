/** Textures and labels painted on a canvas. */

import * as THREE from '/vendor/three.js';

/** @param {number} width @param {number} height @param {(context: CanvasRenderingContext2D) => void} paint */
export function paintedTexture(width, height, paint) {
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  paint(/** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d')));
  const texture = new THREE.CanvasTexture(canvas);
  texture.colorSpace = THREE.SRGBColorSpace;
  texture.anisotropy = 4;
  return texture;
}

const USUAL_SCENE_HEIGHT_PX = 680;

/** Keeps a sprite without size attenuation from shrinking with a small scene. @param {THREE.Sprite} sprite */
export function keepReadable(sprite) {
  sprite.onBeforeRender = ({ domElement }) => {
    const boost = THREE.MathUtils.clamp(USUAL_SCENE_HEIGHT_PX / domElement.clientHeight, 0.75, 1.7);
    sprite.matrixWorld.scale(new THREE.Vector3(boost, boost, 1));
  };
  return sprite;
}

/**
 * A tag that faces the camera and keeps its size on screen.
 * @param {string} text
 * @param {{color?: string, background?: string, size?: number}} [look] `size` is about its share of the scene's height.
 */
export function label(text, { color = '#f2f6fb', background = '#0b111acc', size = 0.034 } = {}) {
  const [height, font] = [64, '600 36px Inter, sans-serif'];
  const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));
  ruler.font = font;
  const width = Math.min(Math.max(height, Math.ceil(ruler.measureText(text).width) + 40), 1024);
  const map = paintedTexture(width, height, (context) => {
    context.fillStyle = background;
    context.roundRect(1, 1, width - 2, height - 2, height / 2);
    context.fill();
    Object.assign(context, { font, fillStyle: color, textAlign: 'center', textBaseline: 'middle' });
    context.fillText(text, width / 2, height / 2 + 2, width - 24);
  });
  const flat = { sizeAttenuation: false, depthTest: false, toneMapped: false, fog: false };
  const sprite = new THREE.Sprite(new THREE.SpriteMaterial({ map, ...flat }));
  sprite.scale.set((size * 0.8 * width) / height, size * 0.8, 1);
  sprite.renderOrder = 20;
  return keepReadable(sprite);
}

/** A soft light, for lamps and beacons. @param {THREE.ColorRepresentation} color @param {number} sizeM */
export function glow(color, sizeM) {
  const map = paintedTexture(64, 64, (context) => {
    const fade = context.createRadialGradient(32, 32, 0, 32, 32, 32);
    fade.addColorStop(0, '#ffff');
    fade.addColorStop(0.2, '#fff6');
    fade.addColorStop(0.5, '#fff1');
    fade.addColorStop(1, '#fff0');
    context.fillStyle = fade;
    context.fillRect(0, 0, 64, 64);
  });
  const light = { blending: THREE.AdditiveBlending, depthWrite: false, toneMapped: false, fog: false };
  const sprite = new THREE.Sprite(new THREE.SpriteMaterial({ map, color, ...light }));
  sprite.scale.setScalar(sizeM);
  return sprite;
}
