import gc


def main() -> None:
    # Imports and parsed files make many objects and no garbage. Searching them for cycles as they
    # are made, and again at exit, would be a tenth of a short command's time.
    gc.set_threshold(30_000)
    from mcpglue_cli.cli import main as command_line

    try:
        command_line.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
