import { useLayoutEffect, useMemo, useRef, type ReactNode } from "react";
import type { Images, InputSpec, TouchReading } from "../api/types";
import { formatPercent, labelOf } from "../format";
import { Badge } from "../ui/Badge";
import { Card } from "../ui/Card";
import { contactPose, Dome } from "./Dome";
import { difference, FULL_HEAT, usePixels } from "./pixels";

interface ImageProps {
  name: string;
  spec: InputSpec;
  url: string | undefined;
}

interface PictureProps {
  label: string;
  spec: InputSpec;
  pixels: ImageData | undefined;
  children?: ReactNode;
}

function Picture({ label, spec, pixels, children }: PictureProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [height, width] = spec.shape;
  useLayoutEffect(() => {
    if (pixels) canvas.current?.getContext("2d")?.putImageData(pixels, 0, 0);
  }, [pixels]);
  return (
    <div className="picture" style={{ aspectRatio: `${width} / ${height}` }}>
      {pixels && <canvas ref={canvas} role="img" aria-label={label} {...{ width, height }} />}
      {children}
    </div>
  );
}

export function InputPicture({ name, spec, url }: ImageProps) {
  return <Picture label={`${name} image`} spec={spec} pixels={usePixels(url, spec.shape)} />;
}

export function CameraPanel(image: ImageProps) {
  const [height, width] = image.spec.shape;
  const size = (
    <span className="muted">
      {width} × {height}
    </span>
  );
  return (
    <Card title={labelOf(image.name)} aside={size} className="camera">
      <InputPicture {...image} />
    </Card>
  );
}

interface TactileProps {
  name: string;
  spec: InputSpec;
  /** Its frame is under its name, and any further views under `name/view`. */
  images: Images;
  referenceUrl: string | undefined;
  reading: TouchReading | undefined;
}

export function TactilePanel({ name, spec, images, referenceUrl, reading }: TactileProps) {
  const frame = usePixels(images[name], spec.shape);
  const reference = usePixels(referenceUrl, spec.shape);
  const heat = useMemo(
    () => frame && reference && difference(frame, reference),
    [frame, reference],
  );
  const views = Object.keys(images).filter((key) => key.startsWith(`${name}/`));
  const [x, y] = (reading?.contact && reading.centre) || [];
  const verdict = reading && (
    <Badge tone={reading.contact ? "warn" : "plain"}>
      {reading.contact ? "Contact" : "No contact"}
      {reading.contact && (
        <span className="area">
          {` · ${reading.area < 0.01 ? "<1%" : formatPercent(reading.area)} area`}
        </span>
      )}
    </Badge>
  );
  return (
    <Card title={labelOf(name)} aside={verdict} className="tactile">
      <div className="pictures">
        <figure>
          <Picture label={`${name} image`} spec={spec} pixels={frame}>
            {x !== undefined && y !== undefined && (
              <i className="centre" style={{ left: `${x * 100}%`, top: `${y * 100}%` }} />
            )}
          </Picture>
          <figcaption>Frame</figcaption>
        </figure>
        <figure title={`From the reference frame. Brightest at ${FULL_HEAT} grey levels`}>
          <Picture label={`${name} difference`} spec={spec} pixels={heat} />
          <figcaption>Difference</figcaption>
        </figure>
        {views.map((key) => (
          <figure key={key}>
            <InputPicture name={key} spec={spec} url={images[key]} />
            <figcaption>{labelOf(key.slice(name.length + 1)).replace("Ssim", "SSIM")}</figcaption>
          </figure>
        ))}
        {reading && contactPose(reading) && <Dome name={name} reading={reading} />}
      </div>
    </Card>
  );
}
