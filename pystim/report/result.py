"""What an analysis returns."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pystim.errors import PystimError, suggestion
from pystim.report.contents import Contents
from pystim.report.folder import save_report
from pystim.report.pages import notebook_summary
from pystim.report.results_section import statements
from pystim.report.tables import render_markup
from pystim.settings import as_path


@dataclass(frozen=True, repr=False)
class Result(Contents):
    """Statistics with the tables, figures and sentences that report them.

    `pystim.analyze` and `pystim.run` return one, and a paradigm's `analyze` builds one. Each parameter
    is also an attribute. Markup means *italics*, ^superscripts^ and ~subscripts~.

    Parameters
    ----------
    title : str
        The heading of the report.
    rows : DataFrame
        Every statistic, in the columns that `pystim.extend.tidy_rows` gives. Saved as results.csv.
    trials : DataFrame
        The data that the statistics come from. Saved as trials.csv.
    tables : list of Table, optional
        Numbered in this order. The command line prints the answer and the first table.
    figures : list of Figure, optional
        They are drawn only when the report is saved, or when their `draw` is called.
    methods : list of str, optional
        The paragraphs of the method section, in markup. `save` adds one on the software.
    prompts : list of (str, str), optional
        Examples of what models were sent: a caption in markup, and the plain text.
    notes : list of str, optional
        Warnings that a reader must see before using the numbers, as plain text.
    files : dict, optional
        Further files by name. A data frame is written as CSV, and bytes as they are.
    packages : tuple of str, optional
        Python packages, besides the usual ones, whose versions the numbers depend on.
    provenance : dict, optional
        The kind, options and inputs, for provenance.json. `pystim.analyze` fills it in.
    question : str, optional
        What the study asks, in markup. The report opens with it.
    answer : list of str, optional
        What was found, in two or three sentences of markup.
    main_figure : str, optional
        The name of the figure that stands under the answer.
    sections : list, optional
        The paragraphs of the Results section. pystim fills them in from the measures' findings.
    thumbnails : list, optional
        Small pictures of the stimuli. pystim fills them in from the runs.

    Examples
    --------
    >>> import pandas as pd
    >>> from pystim.extend import tidy_rows
    >>> trials = pd.DataFrame({"rating": [2, 4, 9]})
    >>> rows = tidy_rows([{"analysis": "mean", "estimate": trials["rating"].mean(), "n": 3}])
    >>> Result("Ratings", rows, trials)
    <Result 'Ratings': 1 statistics, 0 tables, 0 figures>
    """

    def tidy(self) -> pd.DataFrame:
        """Every statistic, unrounded, one to a row: the content of results.csv.

        Returns
        -------
        DataFrame
            A copy of `rows`, so changing it leaves the result as it is.

        Examples
        --------
        >>> import pandas as pd
        >>> from pystim.extend import tidy_rows
        >>> rows = tidy_rows([{"analysis": "mean", "estimate": 5, "n": 3}])
        >>> result = Result("Ratings", rows, pd.DataFrame({"rating": [2, 4, 9]}))
        >>> result.tidy()[["analysis", "estimate", "n"]]
          analysis  estimate    n
        0     mean       5.0  3.0
        """
        return self.rows.copy()

    def plot(self, which: str | None = None) -> Any:
        """A figure as a plotnine plot, to which layers and themes can be added.

        Parameters
        ----------
        which : str, optional
            The figure's name. By default, the one that stands under the report's answer.

        Returns
        -------
        plotnine.ggplot

        Raises
        ------
        PystimError
            If there is no such figure.

        Examples
        --------
        >>> import plotnine as p9
        >>> import pystim
        >>> plot = pystim.analyze("example:experiment").plot("means") + p9.theme_minimal()
        >>> plot.labels.x
        'subject'
        """
        figures = {figure.name: figure for figure in self.figures}
        name = which or self.main_figure or next(iter(figures), "")
        if name not in figures:
            raise PystimError(f"There is no figure {name!r}. {suggestion(str(name), figures)}")
        return figures[name].draw()

    def apa(self) -> str:
        """The paragraphs of the Results section, in Markdown, for a manuscript.

        Returns
        -------
        str
            Unlike results.md, it does not point to the report's tables and figures by their numbers.

        Examples
        --------
        >>> import pandas as pd
        >>> import pystim
        >>> times = pd.DataFrame({"participant": [1, 1, 2, 2, 3, 3], "light": ["dim", "bright"] * 3})
        >>> times["rt"] = [520, 500, 610, 580, 470, 430]
        >>> "*F*(1, 2) = 27.00" in pystim.analyze("anova", times, response="rt", within="light").apa()
        True
        """
        return "\n\n".join(render_markup(statements(self), "markdown"))

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the report folder: its page, numbers, tables, figures and method section.

        An earlier report there is replaced only once the new one is complete.

        Parameters
        ----------
        folder : str or path
            It is created if it does not exist.

        Returns
        -------
        Path
            The report's page, report.html.

        Raises
        ------
        PystimError
            If the folder cannot be written to, or if the report would overwrite a file that no
            report wrote. Also if R, which formats the tables, cannot be started.

        Examples
        --------
        >>> import pandas as pd
        >>> from pystim.extend import tidy_rows
        >>> rows = tidy_rows([{"analysis": "mean", "estimate": 5, "n": 3}])
        >>> result = Result("Ratings", rows, pd.DataFrame({"rating": [2, 4, 9]}))
        >>> result.save("report").as_posix()
        'report/report.html'
        >>> pd.read_csv("report/trials.csv")["rating"].tolist()
        [2, 4, 9]
        """
        return save_report(self, as_path(folder))

    def _repr_html_(self) -> str:
        return notebook_summary(self)

    def __repr__(self) -> str:
        return (
            f"<Result {self.title!r}: {len(self.rows)} statistics, {len(self.tables)} tables, "
            f"{len(self.figures)} figures>"
        )
