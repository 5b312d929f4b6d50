/** Follows the pointer from a press on a handle until it is let go. */
export function drag(press: PointerEvent, onMove: (right: number, down: number) => void): void {
  const handle = press.target as HTMLElement;
  press.preventDefault();
  handle.setPointerCapture(press.pointerId);
  handle.onpointermove = ({ clientX, clientY }) => onMove(clientX - press.clientX, clientY - press.clientY);
  handle.onlostpointercapture = () => (handle.onpointermove = null);
}
