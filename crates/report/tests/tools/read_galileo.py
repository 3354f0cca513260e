"""Has Storm read the Galileo files in the current directory, and solve those with rates."""

from pathlib import Path

import stormpy
import stormpy.dft


def main() -> None:
    query = stormpy.parse_properties('P=? [ F<=1000 "failed" ]')
    for path in sorted(Path().glob("rated-*.dft")):
        tree = stormpy.dft.load_dft_galileo_file(str(path))
        print("figure", stormpy.dft.analyze_dft(tree, query)[0])
    for path in sorted(Path().glob("unrated-*.dft")):
        tree = stormpy.dft.load_dft_galileo_file[stormpy.RationalFunction](str(path))
        print(path, "has", tree.nr_basic_elements(), "events")


if __name__ == "__main__":
    main()
