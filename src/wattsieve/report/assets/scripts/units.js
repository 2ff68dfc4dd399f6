// Quantities in words.
const figures = new Intl.NumberFormat("en-GB", { maximumSignificantDigits: 3 });

export const powerText = (watts) => (watts >= 999.5 ? `${+(watts / 1000).toFixed(2)} kW` : `${Math.round(watts)} W`);
export const energyText = (kwh) => `${figures.format(+kwh.toFixed(3))} kWh`;
export const counted = (count, noun) => `${count.toLocaleString("en-GB")} ${noun}${count === 1 ? "" : "s"}`;

export function lengthText(seconds) {
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${+(seconds / 60).toFixed(1)} min`;
  return seconds < 2 * 86400 ? `${+(seconds / 3600).toFixed(1)} h` : `${+(seconds / 86400).toFixed(1)} days`;
}
