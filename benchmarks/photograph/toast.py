"""A notification that stays on top: toast.py X Y WIDTH HEIGHT. Prints a line once it shows."""

import sys
import tkinter as tk


def stay_on_top():
    root.lift()
    root.after(100, stay_on_top)


if __name__ == "__main__":
    x, y, width, height = sys.argv[1:]
    root = tk.Tk()
    root.overrideredirect(True)
    root.geometry(f"{width}x{height}+{x}+{y}")
    tk.Label(root, text="Backup finished\n214 files were copied", bg="#cfe6ff").pack(fill="both", expand=True)
    root.update()
    print("showing", flush=True)
    stay_on_top()
    root.mainloop()
