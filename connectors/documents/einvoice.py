"""The fields of an electronic invoice: UBL, CII (Factur-X, ZUGFeRD 2, XRechnung), ZUGFeRD 1 and FatturaPA."""

import re

from lxml import etree

from connectors.errors import SaysoError

Fields = dict[str, list[str]]
MAX_TAGS = 500_000

_SETTLEMENT = "*/ApplicableHeaderTradeSettlement/"
_SUMS = _SETTLEMENT + "SpecifiedTradeSettlementHeaderMonetarySummation/"
_MEANS = _SETTLEMENT + "SpecifiedTradeSettlementPaymentMeans/"
_TERMS = _SETTLEMENT + "SpecifiedTradePaymentTerms/"
_DISCOUNT = _TERMS + "ApplicableTradePaymentDiscountTerms/"
_SELLER = "*/ApplicableHeaderTradeAgreement/SellerTradeParty/"
_CII = {
    "number": "ExchangedDocument/ID",
    "type": "ExchangedDocument/TypeCode",
    "issued": "ExchangedDocument/IssueDateTime/DateTimeString ExchangedDocument/IssueDateTime",
    "notes": "ExchangedDocument/IncludedNote/Content",
    "seller": f"{_SELLER}Name {_SELLER}SpecifiedLegalOrganization/TradingBusinessName",
    "seller_mail": f"{_SELLER}*/EmailURIUniversalCommunication/URIID "
    f"{_SELLER}URIUniversalCommunication/URIID",
    "phones": _SELLER + "*/TelephoneUniversalCommunication/CompleteNumber",
    "buyer": "*/ApplicableHeaderTradeAgreement/BuyerTradeParty/Name",
    "payee": _SETTLEMENT + "PayeeTradeParty/Name",
    "currency": _SETTLEMENT + "InvoiceCurrencyCode",
    "reference": _SETTLEMENT + "PaymentReference",
    "amount": _SUMS + "DuePayableAmount",
    "total": _SUMS + "GrandTotalAmount",
    "prepaid": _SUMS + "TotalPrepaidAmount",
    "means": _MEANS + "TypeCode",
    "means_text": _MEANS + "Information",
    "accounts": f"{_MEANS}PayeePartyCreditorFinancialAccount/IBANID "
    f"{_MEANS}PayeePartyCreditorFinancialAccount/ProprietaryID",
    "holder": _MEANS + "PayeePartyCreditorFinancialAccount/AccountName",
    "bank": _MEANS + "PayeeSpecifiedCreditorFinancialInstitution/BICID",
    "mandate": _TERMS + "DirectDebitMandateID",
    "due": _TERMS + "DueDateDateTime/DateTimeString",
    "terms": _TERMS + "Description",
    "instalments": _TERMS + "PartialPaymentAmount",
    "discount_days": _DISCOUNT + "BasisPeriodMeasure",
    "discount_from": _DISCOUNT + "BasisDateTime/DateTimeString",
    "discount_percent": _DISCOUNT + "CalculationPercent",
    "discount_base": _DISCOUNT + "BasisAmount",
}
_ZUGFERD_1 = {
    name: paths.replace("ApplicableHeaderTrade", "ApplicableSupplyChainTrade")
    .replace("HeaderMonetary", "Monetary")
    .replace("ExchangedDocument", "HeaderExchangedDocument")
    for name, paths in _CII.items()
}
_SUPPLIER = "AccountingSupplierParty/Party/"
_UBL = {
    "number": "ID",
    "type": "InvoiceTypeCode CreditNoteTypeCode",
    "issued": "IssueDate",
    "notes": "Note",
    "seller": f"{_SUPPLIER}PartyLegalEntity/RegistrationName {_SUPPLIER}PartyName/Name",
    "seller_mail": _SUPPLIER + "Contact/ElectronicMail",
    "phones": _SUPPLIER + "Contact/Telephone",
    "buyer": "AccountingCustomerParty/Party/PartyLegalEntity/RegistrationName "
    "AccountingCustomerParty/Party/PartyName/Name",
    "payee": "PayeeParty/PartyName/Name",
    "currency": "DocumentCurrencyCode",
    "reference": "PaymentMeans/PaymentID",
    "amount": "LegalMonetaryTotal/PayableAmount",
    "total": "LegalMonetaryTotal/TaxInclusiveAmount",
    "prepaid": "LegalMonetaryTotal/PrepaidAmount",
    "means": "PaymentMeans/PaymentMeansCode",
    "accounts": "PaymentMeans/PayeeFinancialAccount/ID",
    "holder": "PaymentMeans/PayeeFinancialAccount/Name",
    "bank": "PaymentMeans/PayeeFinancialAccount/FinancialInstitutionBranch/ID "
    "PaymentMeans/PayeeFinancialAccount/FinancialInstitutionBranch/FinancialInstitution/ID",
    "mandate": "PaymentMeans/PaymentMandate/ID",
    "due": "DueDate PaymentMeans/PaymentDueDate",
    "terms": "PaymentTerms/Note",
}
_DOCUMENT = "FatturaElettronicaBody/DatiGenerali/DatiGeneraliDocumento/"
_PAYMENT = "FatturaElettronicaBody/DatiPagamento/DettaglioPagamento/"
_CEDENTE = "FatturaElettronicaHeader/CedentePrestatore/"
_CESSIONARIO = "FatturaElettronicaHeader/CessionarioCommittente/"
_NAME = "{0}DatiAnagrafici/Anagrafica/Denominazione {0}DatiAnagrafici/Anagrafica/Nome "
_NAME += "{0}DatiAnagrafici/Anagrafica/Cognome"
_FATTURA_PA = {
    "number": _DOCUMENT + "Numero",
    "type": _DOCUMENT + "TipoDocumento",
    "issued": _DOCUMENT + "Data",
    "notes": _DOCUMENT + "Causale",
    "currency": _DOCUMENT + "Divisa",
    "total": _DOCUMENT + "ImportoTotaleDocumento",
    "seller": _NAME.format(_CEDENTE),
    "seller_mail": _CEDENTE + "Contatti/Email",
    "phones": _CEDENTE + "Contatti/Telefono",
    "buyer": _NAME.format(_CESSIONARIO),
    "payee": _PAYMENT + "Beneficiario",
    "reference": _PAYMENT + "CodicePagamento",
    "amount": _PAYMENT + "ImportoPagamento",
    "instalments": _PAYMENT + "ImportoPagamento",
    "means": _PAYMENT + "ModalitaPagamento",
    "accounts": _PAYMENT + "IBAN",
    "bank": _PAYMENT + "BIC",
    "due": _PAYMENT + "DataScadenzaPagamento",
}
# Its kinds of document and means of payment, as the UNTDID codes that the other formats use.
_FATTURA_PA_CODES = {
    **dict.fromkeys(("TD01", "TD02", "TD03", "TD05", "TD06", "TD24", "TD25"), "380"),
    **dict.fromkeys(("MP09", "MP10", "MP11", "MP12", "MP16", "MP17", "MP19", "MP20", "MP21"), "49"),
    "TD04": "381",
    "MP05": "30",
}
_SYNTAXES = {
    "http://ivaservizi.agenziaentrate.gov.it/docs/xsd/fatture/v1.2": _FATTURA_PA,
    "urn:oasis:names:specification:ubl:schema:xsd:Invoice-2": _UBL,
    "urn:oasis:names:specification:ubl:schema:xsd:CreditNote-2": _UBL,
    "urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100": _CII,
    "urn:ferd:CrossIndustryDocument:invoice:1p0": _ZUGFERD_1,
    "urn:un:unece:uncefact:data:standard:CBFBUY:5": _ZUGFERD_1,
}


def read_einvoice(name: str, data: bytes) -> Fields | None:
    """None for XML of another kind. Each field has all its values, in the order of the document."""
    is_einvoice = any(
        namespace.encode(encoding) in data[:20_000]
        for namespace in _SYNTAXES
        for encoding in ("utf-8", "utf-16-le")
    )
    if data.count(b"<") > MAX_TAGS:
        if is_einvoice:
            raise SaysoError(f"The e-invoice in {name} is too long to read.", "Ask the sender for a PDF.")
        return None
    # `huge_tree` is for embedded PDFs; the caller limits the size, and entities stay unexpanded.
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, huge_tree=True)
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError:
        if is_einvoice:
            raise SaysoError(
                f"The e-invoice in {name} is damaged.", "Ask the sender for a new copy."
            ) from None
        return None
    if etree.QName(root).localname == "StandardBusinessDocument" and len(root):
        root = root[-1]
    syntax = _SYNTAXES.get(etree.QName(root).namespace or "")
    if not syntax:
        return None
    if root.getroottree().docinfo.doctype:
        raise SaysoError(f"The e-invoice in {name} declares its own document type.", "E-invoices may not.")
    fields: Fields = {field: [] for field in _CII}
    for field, paths in syntax.items():
        for path in paths.split():
            found = root.iterfind(re.sub(r"(?<!\w)(?=\w)", "{*}", path))
            fields[field] += [text for element in found if (text := (element.text or "").strip())]
    if etree.QName(root).localname == "CreditNote":
        fields["type"] = ["381"]
    if syntax is _FATTURA_PA:
        _as_in_other_formats(fields)
    return fields


def _as_in_other_formats(fields: Fields) -> None:
    for party in ("seller", "buyer"):  # a person has a first and a last name
        fields[party] = [" ".join(fields[party])]
    for coded in ("type", "means"):
        fields[coded] = [_FATTURA_PA_CODES.get(code, code) for code in fields[coded]]
    # `amount` is the first instalment's.
    fields["due"] = fields["due"][:1]
    if len(fields["instalments"]) > 1:
        fields["instalments"].append(fields["total"][0] if fields["total"] else "")
    # One file may hold several invoices.
    if len(fields["number"]) > 1:
        fields["type"] = ["several"]
